/* Does for what ABI 1.1 added what witness.c does for 1.0. */
#include <inttypes.h>
#include <signalbus/plugin.h>
#include <stdio.h>

SB_EVENT_TYPES(emitted, "Witnessed: what\n");

static const sb_function functions[] = {
    {"other", SB_FUNCTION_ALONE}, {"growth", SB_FUNCTION_ALONE}, {0}};

static sb_status on_call(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;
    const sb_usage *usage = call->usage;
    const sb_model_call_complete *again = host->price(host, call);

    printf("call %s %" PRId64 " %s %s, priced %s\n", usage->units[0].name.ptr,
           usage->units[0].millionths, usage->conditions[0].value.ptr, call->root_agent_id.ptr,
           again && again->cost_picousd == call->cost_picousd ? "the same" : "otherwise");
    return SB_OK;
}

static sb_status on_amendment(const sb_host *host, const sb_event *event, void *user)
{
    const sb_amendment *amendment = (const void *)event;
    int64_t was = ((const sb_model_call_complete *)amendment->was)->usage->output_tokens;
    int64_t now = ((const sb_model_call_complete *)amendment->now)->usage->output_tokens;
    sb_filter *filter = user;
    sb_term *term = host->filter_term(filter, 0);

    printf("amended %s %" PRId64 " from %" PRId64 " to %" PRId64 "\n", amendment->amends.ptr,
           amendment->revision, was, now);
    term->value = (sb_value){.kind = SB_VALUE_NUMBER, .number = (double)(now - was)};
    printf("%s > %g is %d\n", functions[term->function].name, term->bound,
           host->filter_matches(filter, NULL));
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    char problem[100];

    *user = host->filter_new(host, "growth > 50", functions, problem, sizeof problem);
    if (!*user)
        return host->fail(host, SB_FAIL, "%s", problem);
    host->on(host, SB_AMENDMENT, on_amendment, *user);
    return host->on(host, SB_MODEL_CALL_COMPLETE, on_call, NULL);
}

static sb_status begin(const sb_host *host, void *user)
{
    printf("begin %s\n", host->timezone);
    return host->prices_digest(host) ? SB_OK : SB_FAIL;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    host->filter_free(user);
    return SB_OK;
}

SB_PLUGIN(.name = "witness", .init = init, .fini = fini, .event_types = emitted, .begin = begin);
