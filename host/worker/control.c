#include "worker/control.h"

#include <inttypes.h>

void control_request(struct control *control, uint32_t requests)
{
    control->requests |= requests;
    subscription_ring(&control->subscription);
}

uint64_t control_acked_seq(const struct control *control)
{
    uint64_t by_worker = control->acked_seq;
    uint64_t by_journal = control->subscription.acked_seq;

    return MAX(by_worker, by_journal);
}

void control_name_event(struct control *control, const struct event *event)
{
    sb_str type = event->base.type;
    size_t len = MIN(type.len, sizeof control->type - 1);

    control->seq = event->base.seq;
    control->hops = event->hops;
    memcpy(control->type, type.ptr, len);
    control->type[len] = '\0';
}

char *control_describe(const struct control *control, enum phase phase)
{
    static const char *const places[PHASES] = {
        [PHASE_HOST] = "between callbacks",
        [PHASE_LOAD] = "while being loaded",
        [PHASE_CHECK] = "in check",
        [PHASE_INIT] = "in init",
        [PHASE_HANDLER] = "on",
        [PHASE_FLUSH] = "in flush",
        [PHASE_CALLBACK] = "in a timer or responder",
        [PHASE_FINI] = "in fini",
        [PHASE_OUTPUT] = "while writing to a pipe that is not read",
    };
    bool flushing_events = phase == PHASE_FLUSH && control->uncommitted > 0;

    if (phase != PHASE_HANDLER && !flushing_events)
        return g_strdup(places[phase < PHASES ? phase : PHASE_HOST]);
    g_autofree char *type =
        g_utf8_make_valid(control->type, (gssize)strnlen(control->type, sizeof control->type));
    return g_strdup_printf("%s%s %s seq %" PRIu64, places[phase], flushing_events ? " after" : "",
                           type, control->seq);
}
