/* What follows a callback's SB_FAIL or SB_RETRY. */
#include "base/error.h"
#include "common/clock.h"
#include "worker/internal.h"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 15000,
    LONGEST_ASKED_PAUSE_MS = 3600000,
    LONGEST_CAUSE = 1000,
};

char *failure_describe(const struct worker *worker, const char *verb, enum phase phase)
{
    g_autofree char *place = control_describe(worker->control, phase);
    g_autofree char *cause =
        g_utf8_make_valid(worker->cause->str, (gssize)MIN(worker->cause->len, LONGEST_CAUSE));

    return g_strdup_printf("%s %s%s%s", verb, place, *cause ? ": " : "", cause);
}

void failure_report(struct worker *worker, enum link_type type, enum phase phase)
{
    g_autofree char *text =
        failure_describe(worker, type == LINK_FAILED ? "failed" : "will retry", phase);
    bool has_event =
        phase == PHASE_HANDLER || (phase == PHASE_FLUSH && worker->control->uncommitted);

    link_send(worker->orders.link_fd, type, has_event ? worker->control->hops : LINK_NO_EVENT,
              sb_str_of(text));
}

static bool sleep_until(struct worker *worker, int64_t deadline_ms)
{
    for (;;) {
        uint32_t heard = worker->control->subscription.bell;

        if (worker_should_stop(worker))
            return false;
        if (clock_ms() >= deadline_ms)
            return true;
        subscription_sleep(&worker->control->subscription, heard, deadline_ms * 1000);
    }
}

bool failure_wait(struct worker *worker, struct retrying *retrying, enum phase phase)
{
    int64_t now_ms = clock_ms();
    int64_t pause_ms = MIN(FIRST_PAUSE_MS << MIN(retrying->tries, 16), LONGEST_PAUSE_MS);
    int64_t asked_ms = CLAMP(worker->retry_after_ms, 0, LONGEST_ASKED_PAUSE_MS);

    worker->retry_after_ms = 0;
    if (retrying->tries++ == 0)
        retrying->since_ms = now_ms;
    pause_ms = MAX(pause_ms, asked_ms);
    /* The daemon can wait for ever; `run` has to end. */
    if (!worker->orders.files.durable &&
        now_ms + pause_ms - retrying->since_ms > worker->spec->timeout_ms) {
        g_autofree char *text = failure_describe(worker, "kept asking to retry", phase);

        worker->ending = ENDED_STUCK;
        return error_set(&worker->error, "%s", text);
    }
    failure_report(worker, LINK_RETRYING, phase);
    return sleep_until(worker, now_ms + pause_ms);
}

void failure_resumed(struct worker *worker, const struct retrying *retrying)
{
    if (retrying->tries > 0)
        link_send(worker->orders.link_fd, LINK_RESUMED, 0, (sb_str){0});
}
