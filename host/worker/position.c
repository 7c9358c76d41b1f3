/* Lets a plugin learn how far the journal, or another instance, has come. */
#include "worker/internal.h"

static uint64_t api_position(const sb_host *host, const char *instance)
{
    struct worker *worker = worker_of(host);

    if (worker->control->phase == PHASE_CHECK ||
        !send_and_wait(worker, LINK_ASK_POSITION, 0, sb_str_of(instance))) {
        host->fail(host, SB_FAIL, "the host's positions are not available");
        return 0;
    }
    if (worker->message.number == 0 && instance)
        host->fail(host, SB_FAIL, "there is no [plugin %s]", instance);
    return worker->message.number;
}

void position_init(struct worker *worker)
{
    worker->plugin.api.position = api_position;
}
