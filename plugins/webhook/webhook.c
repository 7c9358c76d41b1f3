/* Posts events to a URL, as JSON or as Slack messages.
 *
 * The host does the waiting between tries, and keeps what was refused. Each
 * request has the instance's timeout to itself, and gives up before it.
 */
#include "webhook.h"

#include "http/http.h"

#define SLACK_RATE_LIMIT "20/m"

enum {
    SLACK_SPARE_FOR_NOTICES = 30 /* With the limit and its summary, under Slack's one a second. */
};

// clang-format off
static const sb_option options[] = {
    {"url", SB_OPT_TEXT, SB_OPT_REQUIRED | SB_OPT_SECRET, .help = "Where events are posted."},
    {"on", SB_OPT_TYPES, .help = "The event types to send; by default all."},
    {"format", SB_OPT_CHOICE, .choices = "json|slack", .help = "By default slack for a Slack URL or with text, and otherwise json."},
    {"text", SB_OPT_TEXT, .help = "A template for the message, such as {agent_name} spent {cost_usd}."},
    {"body", SB_OPT_TEXT, .help = "A template for a JSON body of your own."},
    {"summary_body", SB_OPT_TEXT, .help = "With body: the rate limit's summary, with {count} and {message}."},
    HTTP_OPTIONS,
    {"batch", SB_OPT_INT, .fallback = "1", .help = "The most events in one request."},
    {"rate_limit", SB_OPT_TEXT, .help = "The most requests, such as 5/s or 100/1h; the rest become a summary. By default " SLACK_RATE_LIMIT " for slack, and otherwise off."},
    {"retry_500_for", SB_OPT_DURATION, .fallback = "10m", .help = "How long one request may keep getting a 500 before it is set aside."},
    {0},
};
// clang-format on

static sb_status flush(const sb_host *host, void *user)
{
    struct webhook *hook = user;

    if (send_batch(host, hook) != SB_OK)
        return SB_RETRY;
    summary_save(host, hook);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct webhook *hook = user;
    sb_status status = finished ? summary_send_last(host, hook) : SB_OK;

    g_clear_pointer(&hook->client, client_free);
    g_string_free(hook->batch.items, true);
    g_array_unref(hook->batch.members);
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
    if (!rate) {
        rate = hook->form.format == FORMAT_SLACK ? SLACK_RATE_LIMIT : "off";
        hook->spare_for_notices = SLACK_SPARE_FOR_NOTICES;
    }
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
        host->every(host, TICK_MS, summary_tick, hook) != SB_OK)
        return SB_FAIL;
    return host->on_listed(host, hook->form.batch > 1 ? send_in_batch : send_one, hook);
}

static sb_status init(const sb_host *host, void **user)
{
    struct webhook *hook = *user = g_new(struct webhook, 1);

    *hook = (struct webhook){
        .batch = {g_string_new(NULL), g_array_new(false, false, sizeof(struct member))},
        .item = g_string_new(NULL),
        .body = g_string_new(NULL)};
    sb_status status = start(host, hook);
    if (status != SB_OK)
        fini(host, hook, false);
    return status;
}

SB_PLUGIN(.name = "webhook", .help = "Posts events to a URL, as JSON or as Slack messages.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini);
