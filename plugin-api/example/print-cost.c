#include <signalbus/plugin.h>
#include <stdio.h>

static sb_status print_cost(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;
    if (call->cost_source == SB_COST_UNPRICED || printf("Cost: $%.6f\n", call->cost_usd) >= 0)
        return SB_OK;
    return host->fail(host, SB_RETRY, "cannot write the cost");
}
static sb_status init(const sb_host *host, void **user)
{
    return host->on(host, SB_MODEL_CALL_COMPLETE, print_cost, NULL);
}
SB_PLUGIN(.name = "print-cost", .init = init);
