/* Sends the count of what the rate limit held back. */
#include "webhook.h"

#include <inttypes.h>

enum {
    LONGEST_SUMMARY_PAUSE_MS = 60000,
    LONGEST_FAREWELL_MS = 8000, /* Under the host's default stop_timeout. */
};

void summary_save(const sb_host *host, struct webhook *hook)
{
    host->save_state(host, &hook->throttle, sizeof hook->throttle);
    hook->summary_saved = hook->throttle.sealed.count > 0;
}

/* A summary has no event to set aside, so it stays in the state until it arrives. */
static struct outcome post_summary(const sb_host *host, struct webhook *hook, int64_t timeout_ms)
{
    struct held_back *held = &hook->throttle.sealed;

    form_write_summary_item(g_string_truncate(hook->item, 0), &hook->form, host, held);
    struct outcome outcome = send_items(hook, sb_text_view(hook->item), held->key, timeout_ms);
    if (outcome.status == SB_OK) {
        *held = (struct held_back){0};
        hook->summary_saved = false;
        hook->summary_pause_ms = 0;
    } else {
        hook->summary_pause_ms =
            CLAMP(hook->summary_pause_ms * 2, TICK_MS, LONGEST_SUMMARY_PAUSE_MS);
        hook->summary_due_ms = clock_ms() + MAX(hook->summary_pause_ms, outcome.retry_after_ms);
    }
    return outcome;
}

static sb_status report_summary(const sb_host *host, const struct webhook *hook,
                                const struct outcome *outcome)
{
    if (outcome->status == SB_OK)
        return SB_OK;
    return host->fail(host, SB_FAIL,
                      "cannot send the summary of %" PRIu64
                      " events that the rate limit held back: %s",
                      hook->throttle.sealed.count + hook->throttle.growing.count, outcome->cause);
}

/* A summary is saved before it is sent, so that a restart sends the same one. */
sb_status summary_tick(const sb_host *host, void *user)
{
    struct webhook *hook = user;

    if (throttle_is_due(&hook->throttle, clock_wall_ms()))
        throttle_seal(&hook->throttle);
    if (!hook->summary_saved || clock_ms() < hook->summary_due_ms)
        return SB_OK;
    struct outcome outcome = post_summary(host, hook, client_timeout_ms(hook->client));
    return report_summary(host, hook, &outcome);
}

/* Under `run` there is no later chance, so this does its own waiting. */
sb_status summary_send_last(const sb_host *host, struct webhook *hook)
{
    int64_t left_ms = MIN(client_timeout_ms(hook->client), LONGEST_FAREWELL_MS);
    int64_t deadline_ms = clock_ms() + left_ms;
    struct outcome outcome = {SB_OK};

    while (throttle_seal(&hook->throttle), hook->throttle.sealed.count > 0) {
        if (outcome.status == SB_FAIL || (outcome.status && hook->summary_due_ms >= deadline_ms))
            break;
        if (outcome.status == SB_RETRY)
            g_usleep((gulong)MAX(hook->summary_due_ms - clock_ms(), 0) * 1000);
        left_ms = deadline_ms - clock_ms();
        outcome = post_summary(host, hook, MAX(left_ms, 1));
    }
    summary_save(host, hook);
    return report_summary(host, hook, &outcome);
}
