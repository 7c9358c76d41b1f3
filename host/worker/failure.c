/* What follows a callback's SB_FAIL or SB_RETRY. */
#include "base/error.h"
#include "base/secrets.h"
#include "common/clock.h"
#include "worker/internal.h"

enum {
    LONGEST_CAUSE = 1000,
};

char *failure_describe(const struct worker *worker, const char *verb, enum phase phase)
{
    g_autofree char *place = control_describe(worker->control, phase);
    /* Before the cut, which would leave a part of a secret that nothing knows. */
    g_autofree char *shown = secrets_hide(worker->plugin.cause->str);
    g_autofree char *cause = g_utf8_make_valid(shown, (gssize)MIN(strlen(shown), LONGEST_CAUSE));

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

    if (retrying->tries == 0)
        retrying->since_ms = now_ms;
    retrying->tries++;
    int64_t pause_ms = scheduler_retry_pause_ms(retrying->tries, worker->plugin.retry_after_ms);
    worker->plugin.retry_after_ms = 0;
    /* The daemon can wait for ever; `run` has to end. */
    if (!worker->orders.files.durable &&
        now_ms + pause_ms - retrying->since_ms > worker->plugin.spec->timeout_ms) {
        g_autofree char *text = failure_describe(worker, "kept asking to retry", phase);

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
