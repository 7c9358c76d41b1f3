/* Posts events to a URL, as JSON or as Slack messages.
 *
 * The host does the waiting between tries, and keeps what was refused. Each
 * callback but `fini` makes at most one request, so none outlasts the
 * instance's timeout.
 */
#include "client.h"
#include "form.h"

#include <inttypes.h>

#define SLACK_RATE_LIMIT "20/m"

enum {
    TICK_MS = 500,
    LONGEST_SUMMARY_PAUSE_MS = 60000,
    LONGEST_FAREWELL_MS = 8000, /* Under the host's default stop_timeout. */
};

// clang-format off
static const sb_option options[] = {
    {"url", SB_OPT_TEXT, SB_OPT_REQUIRED | SB_OPT_SECRET, .help = "Where events are posted."},
    {"on", SB_OPT_TYPES, .help = "The event types to send; by default all."},
    {"format", SB_OPT_CHOICE, .choices = "json|slack", .help = "By default slack for a Slack URL or with text, and otherwise json."},
    {"text", SB_OPT_TEXT, .help = "A template for the message, such as {agent_name} spent {cost_usd}."},
    {"body", SB_OPT_TEXT, .help = "A template for a JSON body of your own."},
    {"summary_body", SB_OPT_TEXT, .help = "With body: the rate limit's summary, with {count} and {message}."},
    {"header", SB_OPT_TEXT, SB_OPT_FAMILY | SB_OPT_SECRET, .help = "A header to send, such as header.Authorization."},
    {"batch", SB_OPT_INT, .fallback = "1", .help = "The most events in one request."},
    {"rate_limit", SB_OPT_TEXT, .help = "The most requests, such as 5/s or 100/1h; the rest become a summary. By default " SLACK_RATE_LIMIT " for slack, and otherwise off."},
    {"request_timeout", SB_OPT_DURATION, .help = "How long a request may take; by default 10s, or less under a short timeout."},
    {"retry_500_for", SB_OPT_DURATION, .fallback = "10m", .help = "How long one request may keep getting a 500 before it is set aside."},
    {"ca_file", SB_OPT_PATH, .help = "PEM certificates to trust for HTTPS."},
    {0},
};
// clang-format on

/* Events that are not sent yet. */
struct batch {
    GString *items;
    uint64_t count;
    sb_key key;
    struct outcome outcome; /* Of the last try. SB_FAIL stays until `flush` has said so. */
    int64_t not_before_ms;  /* From Retry-After, on the monotonic clock. */
};

struct webhook {
    struct client *client;
    struct form form;
    struct throttle throttle;
    struct batch batch;
    bool summary_saved;
    int64_t summary_due_ms; /* On the monotonic clock. */
    int64_t summary_pause_ms;
    GString *item;
    GString *body;
};

static int64_t wall_ms(void)
{
    return g_get_real_time() / 1000;
}

static int64_t monotonic_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static sb_status report(const sb_host *host, const struct outcome *outcome)
{
    if (outcome->status == SB_RETRY)
        host->retry_after(host, outcome->retry_after_ms);
    return outcome->status ? host->fail(host, outcome->status, "%s", outcome->cause) : SB_OK;
}

static struct outcome post(struct webhook *hook, const GString *items, sb_key key,
                           int64_t timeout_ms)
{
    form_wrap(g_string_truncate(hook->body, 0), &hook->form, sb_text_view(items));
    return client_post(hook->client, sb_text_view(hook->body), key, timeout_ms);
}

/* Only what arrives uses up the rate limit, so what is refused stays whole for `replay`. */
static struct outcome post_events(struct webhook *hook, const GString *items, sb_key key)
{
    struct outcome outcome = post(hook, items, key, client_timeout_ms(hook->client));

    if (outcome.status == SB_OK && hook->throttle.most)
        throttle_count_message(&hook->throttle, wall_ms());
    return outcome;
}

static sb_status send_one(const sb_host *host, const sb_event *event, void *user)
{
    struct webhook *hook = user;

    if (!throttle_allows(&hook->throttle, wall_ms())) {
        throttle_hold(&hook->throttle, event);
        return SB_OK;
    }
    form_write_item(g_string_truncate(hook->item, 0), &hook->form, host, event);
    struct outcome outcome = post_events(hook, hook->item, event->key);
    return report(host, &outcome);
}

/* Returns SB_OK or SB_RETRY. Only `flush` can fail for events that came earlier. */
static sb_status send_batch(const sb_host *host, struct webhook *hook)
{
    struct batch *batch = &hook->batch;

    /* The host flushes before it pauses for a handler, which is too soon for another try. */
    batch->outcome.retry_after_ms = batch->not_before_ms - monotonic_ms();
    if (batch->outcome.retry_after_ms <= 0) {
        batch->outcome = post_events(hook, batch->items, batch->key);
        batch->not_before_ms = monotonic_ms() + batch->outcome.retry_after_ms;
    }
    if (batch->outcome.status == SB_RETRY)
        return report(host, &batch->outcome);
    *batch = (struct batch){g_string_truncate(batch->items, 0), .outcome = batch->outcome};
    return SB_OK;
}

static sb_status add_to_batch(const sb_host *host, const sb_event *event, void *user)
{
    struct webhook *hook = user;
    struct batch *batch = &hook->batch;

    form_write_item(g_string_truncate(hook->item, 0), &hook->form, host, event);
    bool fits = batch->count < hook->form.batch &&
                batch->items->len + hook->item->len < form_capacity(&hook->form);
    if (batch->count > 0 && !fits && send_batch(host, hook) != SB_OK)
        return SB_RETRY;
    if (batch->outcome.status == SB_FAIL)
        return SB_OK; /* It comes again after the flush that fails. */
    if (batch->count == 0 && !throttle_allows(&hook->throttle, wall_ms())) {
        throttle_hold(&hook->throttle, event);
        return SB_OK;
    }
    sb_text_puts(batch->items, batch->count++ ? form_separator(&hook->form) : "");
    sb_text_add(batch->items, hook->item->str, hook->item->len);
    batch->key = key_fold(batch->key, event->key);
    return SB_OK;
}

static void save(const sb_host *host, struct webhook *hook)
{
    host->save_state(host, &hook->throttle, sizeof hook->throttle);
    hook->summary_saved = hook->throttle.sealed.count > 0;
}

static sb_status flush(const sb_host *host, void *user)
{
    struct webhook *hook = user;

    if (hook->batch.count > 0 && send_batch(host, hook) != SB_OK)
        return SB_RETRY;
    struct outcome outcome = hook->batch.outcome;
    hook->batch.outcome.status = SB_OK;
    if (outcome.status == SB_OK)
        save(host, hook);
    return report(host, &outcome);
}

/* A summary has no event to set aside, so it stays in the state until it arrives. */
static struct outcome send_summary(const sb_host *host, struct webhook *hook, int64_t timeout_ms)
{
    struct tally *tally = &hook->throttle.sealed;

    form_write_summary_item(g_string_truncate(hook->item, 0), &hook->form, host, tally);
    struct outcome outcome = post(hook, hook->item, tally->key, timeout_ms);
    if (outcome.status == SB_OK) {
        *tally = (struct tally){0};
        hook->summary_saved = false;
        hook->summary_pause_ms = 0;
    } else {
        hook->summary_pause_ms =
            CLAMP(hook->summary_pause_ms * 2, TICK_MS, LONGEST_SUMMARY_PAUSE_MS);
        hook->summary_due_ms = monotonic_ms() + MAX(hook->summary_pause_ms, outcome.retry_after_ms);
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
static sb_status tick(const sb_host *host, void *user)
{
    struct webhook *hook = user;

    if (throttle_is_due(&hook->throttle, wall_ms()))
        throttle_seal(&hook->throttle);
    if (!hook->summary_saved || monotonic_ms() < hook->summary_due_ms)
        return SB_OK;
    struct outcome outcome = send_summary(host, hook, client_timeout_ms(hook->client));
    return report_summary(host, hook, &outcome);
}

/* Under `run` there is no later chance, so this does its own waiting. */
static sb_status send_last_summaries(const sb_host *host, struct webhook *hook)
{
    int64_t left_ms = MIN(client_timeout_ms(hook->client), LONGEST_FAREWELL_MS);
    int64_t deadline_ms = monotonic_ms() + left_ms;
    struct outcome outcome = {SB_OK};

    while (throttle_seal(&hook->throttle), hook->throttle.sealed.count > 0) {
        if (outcome.status == SB_FAIL || (outcome.status && hook->summary_due_ms >= deadline_ms))
            break;
        if (outcome.status == SB_RETRY)
            g_usleep((gulong)MAX(hook->summary_due_ms - monotonic_ms(), 0) * 1000);
        left_ms = deadline_ms - monotonic_ms();
        outcome = send_summary(host, hook, MAX(left_ms, 1));
    }
    save(host, hook);
    return report_summary(host, hook, &outcome);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct webhook *hook = user;
    sb_status status = finished ? send_last_summaries(host, hook) : SB_OK;

    g_clear_pointer(&hook->client, client_free);
    g_string_free(hook->batch.items, true);
    g_string_free(hook->item, true);
    g_string_free(hook->body, true);
    g_free(hook);
    return status;
}

static sb_status read_options(const sb_host *host, struct webhook *hook)
{
    const char *rate = host->option(host, "rate_limit").text.ptr;

    if (!(hook->client = client_new(host)) ||
        form_read(host, &hook->form, client_is_slack(hook->client)) != SB_OK)
        return SB_FAIL;
    if (!rate)
        rate = hook->form.format == FORMAT_SLACK ? SLACK_RATE_LIMIT : "off";
    if (!throttle_init(&hook->throttle, rate))
        return host->fail(host, SB_FAIL,
                          "rate_limit: expected a rate such as 5/s, 20/m or 100/12h, or off; "
                          "found \"%s\"",
                          rate);
    if (hook->throttle.most && hook->form.format == FORMAT_CUSTOM && !hook->form.summary_body)
        return host->fail(
            host, SB_FAIL,
            "rate_limit: with body, also set summary_body, a body with {message} in it");
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    struct webhook hook = {0};
    sb_status status = read_options(host, &hook);

    g_clear_pointer(&hook.client, client_free);
    return status;
}

static sb_status start(const sb_host *host, struct webhook *hook)
{
    const struct throttle *throttle = &hook->throttle;

    if (read_options(host, hook) != SB_OK)
        return SB_FAIL;
    if (!throttle_load(&hook->throttle, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved counts are from a later release");
    if ((throttle->most || throttle->growing.count || throttle->sealed.count) &&
        host->every(host, TICK_MS, tick, hook) != SB_OK)
        return SB_FAIL;
    return host->on_listed(host, hook->form.batch > 1 ? add_to_batch : send_one, hook);
}

static sb_status init(const sb_host *host, void **user)
{
    struct webhook *hook = *user = g_new(struct webhook, 1);

    *hook = (struct webhook){
        .batch.items = g_string_new(NULL), .item = g_string_new(NULL), .body = g_string_new(NULL)};
    sb_status status = start(host, hook);
    if (status != SB_OK)
        fini(host, hook, false);
    return status;
}

SB_PLUGIN(.name = "webhook", .help = "Posts events to a URL, as JSON or as Slack messages.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini);
