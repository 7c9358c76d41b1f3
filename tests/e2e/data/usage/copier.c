/* Emits a copy of each call that it did not emit itself, made by assigning the host's structs. */
#include <signalbus/plugin.h>

static sb_status on_call(const sb_host *host, const sb_event *event, void *user)
{
    /* A host that reads past a struct of an earlier ABI finds these, and no valid pointers. */
    struct {
        sb_model_call_complete call;
        char after_call[64];
        sb_usage usage;
        char after_usage[64];
    } copy;

    memset(&copy, 1, sizeof copy);
    copy.call = *(const sb_model_call_complete *)event;
    copy.usage = *copy.call.usage;
    copy.call.usage = &copy.usage;
    copy.call.agent_name = sb_str_of("copy");
    if (sb_str_equal(((const sb_model_call_complete *)event)->agent_name, copy.call.agent_name))
        return SB_OK;
    return host->emit(host, &copy.call.base);
}

static sb_status init(const sb_host *host, void **user)
{
    return host->on(host, SB_MODEL_CALL_COMPLETE, on_call, NULL);
}

SB_PLUGIN(.name = "copier", .init = init);
