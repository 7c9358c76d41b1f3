/* Watches sliding windows of events, and tells when a condition begins and ends. */
#include "answer.h"
#include "archive.h"
#include "common/amendment.h"
#include "common/clock.h"
#include "count.h"
#include "judge.h"
#include "notice.h"
#include "state.h"

#include <inttypes.h>

enum {
    TICKS_A_SPAN = 10,
    LONGEST_TICK_MS = 1000,
    LOG_GAP_MS = 60000,
};

static void log_losses(struct watch *watch)
{
    const sb_host *host = watch->host;

    if (watch->too_late)
        host->log(host,
                  "left out %" PRIu64 " event%s over two windows older than the latest of the "
                  "same key",
                  watch->too_late, watch->too_late == 1 ? "" : "s");
    if (watch->crowded_out)
        host->log(host, "forgot the %" PRIu64 " idlest keys early; raise max_keys to keep more",
                  watch->crowded_out);
    if (watch->too_late || watch->crowded_out)
        watch->logged_uptime = clock_ms();
    watch->too_late = 0;
    watch->crowded_out = 0;
}

static bool is_alert(const sb_event *event)
{
    return event->kind == SB_KIND_CUSTOM && (sb_str_equal(event->type, sb_str_of(ALERT_FIRED)) ||
                                             sb_str_equal(event->type, sb_str_of(ALERT_RESOLVED)));
}

static sb_status take_event(const sb_host *host, const sb_event *event, void *user)
{
    struct watch *watch = user;
    struct change change;

    if (watch->rule.takes_all_types && is_alert(event))
        return SB_OK;
    change_read(&change, host, &watch->rule, event);
    if (host->durable)
        count_change(watch, &change);
    else
        archive_take(watch, &change);
    return SB_OK;
}

static sb_status tick(const sb_host *host, void *user)
{
    struct watch *watch = user;

    timeline_tick(&watch->timeline, host->durable);
    judge_chores(watch);
    if (watch->logged_uptime == 0 || clock_ms() - watch->logged_uptime >= LOG_GAP_MS)
        log_losses(watch);
    return SB_OK;
}

static sb_status flush(const sb_host *host, void *watch)
{
    state_save(watch);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct watch *watch = user;

    if (finished)
        archive_finish(watch);
    log_losses(watch);
    g_queue_clear_full(&watch->ahead.changes, change_free);
    keys_clear(&watch->keys);
    rule_clear(host, &watch->rule);
    g_free(watch);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    struct rule rule;
    sb_status status = rule_read(host, &rule);

    rule_clear(host, &rule);
    return status;
}

static int64_t tick_ms(const struct rule *rule)
{
    int64_t span = rule->silence > 0 ? MIN(rule->silence, rule->shape.length) : rule->shape.length;

    return MIN(span / TICKS_A_SPAN, LONGEST_TICK_MS);
}

static sb_status start(const sb_host *host, struct watch *watch)
{
    const struct rule *rule = &watch->rule;

    if (rule_read(host, &watch->rule) != SB_OK)
        return SB_FAIL;
    if (rule->stops)
        keys_index_scopes(&watch->keys);
    if (!state_load(watch, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved windows are from a later release");
    timeline_resume(&watch->timeline,
                    MAX(rule->silence, rule->holds_when_empty ? rule->shape.length : 0));
    if (on_listed_and_amendments(host, take_event, watch) != SB_OK ||
        host->every(host, tick_ms(rule), tick, watch) != SB_OK ||
        host->serve(host, "/v1/alerts", answer_alerts, watch) != SB_OK)
        return SB_FAIL;
    return rule->stops ? host->serve(host, "/v1/budget", answer_budget, watch) : SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct watch *watch = g_new0(struct watch, 1);

    watch->host = host;
    keys_init(&watch->keys);
    *user = watch;
    sb_status status = start(host, watch);
    if (status != SB_OK)
        fini(host, watch, false);
    return status;
}

static sb_status begin(const sb_host *host, void *watch)
{
    judge_resume(watch);
    return SB_OK;
}

SB_EVENT_TYPES(alerts, ALERT_FIRED ": " NOTICE_FIELDS "\n" ALERT_RESOLVED ": " NOTICE_FIELDS "\n");

SB_PLUGIN(.name = "alert", .help = "Tells when a window of events meets a condition, or is silent.",
          .options = rule_options, .check = check, .init = init, .begin = begin, .flush = flush,
          .fini = fini, .event_types = alerts);
