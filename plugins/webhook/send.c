/* Sends events, alone or in batches, as far as the rate limit allows. */
#include "webhook.h"

static sb_status report(const sb_host *host, const struct outcome *outcome)
{
    if (outcome->status == SB_RETRY)
        host->retry_after(host, outcome->retry_after_ms);
    return outcome->status ? host->fail(host, outcome->status, "%s", outcome->cause) : SB_OK;
}

struct outcome send_items(struct webhook *hook, sb_str items, sb_key key, int64_t timeout_ms)
{
    form_wrap(g_string_truncate(hook->body, 0), &hook->form, items);
    return client_post(hook->client, sb_text_view(hook->body), key, timeout_ms);
}

/* Only what arrives uses up the rate limit, so what is refused stays whole for `replay`. */
static struct outcome post_events(struct webhook *hook, sb_str items, sb_key key)
{
    struct outcome outcome = send_items(hook, items, key, client_timeout_ms(hook->client));

    if (outcome.status == SB_OK && hook->throttle.most)
        throttle_count_message(&hook->throttle, clock_wall_ms());
    return outcome;
}

static bool is_notice(const sb_event *event)
{
    static const char *const types[] = {
        "AlertFired",   "AlertResolved",   "BudgetWarning", "BudgetExceeded",
        "PluginFailed", "PluginRecovered", "SpendDigest",   NULL};

    return g_strv_contains(types, event->type.ptr);
}

/* A storm of ordinary events must not hide the alert that it causes. */
static bool is_within_limit(const struct webhook *hook, const sb_event *event)
{
    int64_t spare = is_notice(event) ? hook->spare_for_notices : 0;

    return throttle_allows(&hook->throttle, spare, clock_wall_ms());
}

sb_status send_one(const sb_host *host, const sb_event *event, void *user)
{
    struct webhook *hook = user;

    if (!is_within_limit(hook, event)) {
        throttle_hold(&hook->throttle, event);
        return SB_OK;
    }
    form_write_item(g_string_truncate(hook->item, 0), &hook->form, host, event);
    struct outcome outcome = post_events(hook, sb_text_view(hook->item), event->key);
    return report(host, &outcome);
}

static struct outcome post_members(struct webhook *hook, const struct member *members, guint count)
{
    sb_str items = {hook->batch.items->str + members->start,
                    members[count - 1].end - members->start};
    sb_key key = {0};

    for (guint i = 0; i < count; i++)
        key = key_fold(key, members[i].key);
    return post_events(hook, items, key);
}

sb_status send_batch(const sb_host *host, struct webhook *hook)
{
    struct pending_post *batch = &hook->batch;

    /* The host flushes before it pauses for a handler, which is too soon for another try. */
    if ((batch->outcome.retry_after_ms = batch->not_before_ms - clock_ms()) > 0)
        return report(host, &batch->outcome);
    while (batch->settled < batch->members->len) {
        const struct member *next = &g_array_index(batch->members, struct member, batch->settled);
        guint count = batch->one_by_one ? 1 : batch->members->len;

        batch->outcome = post_members(hook, next, count);
        sb_status status = report(host, &batch->outcome);
        if (status == SB_RETRY) {
            batch->not_before_ms = clock_ms() + batch->outcome.retry_after_ms;
            return SB_RETRY;
        }
        if (status == SB_FAIL && count > 1 && !batch->outcome.is_misconfigured) {
            batch->one_by_one = true;
            host->settle(host, next->key, SB_RETRY); /* For a fresh timeout. */
            continue;
        }
        for (guint i = 0; i < count; i++, batch->settled++)
            host->settle(host, next[i].key, status);
    }
    *batch = (struct pending_post){g_string_truncate(batch->items, 0),
                                   g_array_set_size(batch->members, 0)};
    return SB_OK;
}

sb_status send_in_batch(const sb_host *host, const sb_event *event, void *user)
{
    struct webhook *hook = user;
    GString *items = hook->batch.items;
    GArray *members = hook->batch.members;

    form_write_item(g_string_truncate(hook->item, 0), &hook->form, host, event);
    bool fits = members->len < hook->form.batch && !hook->batch.one_by_one &&
                items->len + hook->item->len < form_capacity(&hook->form);
    if (!fits && send_batch(host, hook) != SB_OK)
        return SB_RETRY;
    if (members->len == 0 && !is_within_limit(hook, event)) {
        throttle_hold(&hook->throttle, event);
        return SB_OK;
    }
    sb_text_puts(items, members->len ? form_separator(&hook->form) : "");
    struct member member = {event->key, items->len, items->len + hook->item->len};
    sb_text_add(items, hook->item->str, hook->item->len);
    g_array_append_val(members, member);
    return SB_OK;
}
