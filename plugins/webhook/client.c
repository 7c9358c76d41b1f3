#include "client.h"

#include "common/clock.h"
#include "http/http.h"

#include <signalbus/text.h>

struct client {
    const char *instance;
    struct http *http;
    int64_t retry_500_ms;
    sb_key failing;           /* The request that last got a 500, */
    int64_t failing_since_ms; /* and when it first did; 0 if none. */
};

struct client *client_new(const sb_host *host)
{
    struct http *http = http_new(host, NULL);

    if (!http)
        return NULL;
    http_add_header(http, "Content-Type", "application/json");
    struct client *client = g_new(struct client, 1);
    *client = (struct client){host->instance, http, host->option(host, "retry_500_for").integer};
    return client;
}

void client_free(struct client *client)
{
    http_free(client->http);
    g_free(client);
}

bool client_is_slack(const struct client *client)
{
    const char *name = http_host_name(client->http);

    return g_str_equal(name, "hooks.slack.com") || g_str_equal(name, "hooks.slack-gov.com");
}

int64_t client_timeout_ms(const struct client *client)
{
    return http_timeout_ms(client->http);
}

/* A 500 may be an outage, or a fault that this one body sets off every time. */
static bool has_failed_for_too_long(struct client *client, sb_key key)
{
    int64_t now_ms = clock_ms();

    if (!client->failing_since_ms || memcmp(&key, &client->failing, sizeof key) != 0)
        client->failing_since_ms = now_ms;
    client->failing = key;
    return now_ms - client->failing_since_ms >= client->retry_500_ms;
}

static bool may_pass(struct client *client, long status, sb_key key)
{
    if (status == 500)
        return !has_failed_for_too_long(client, key);
    return status == 408 || status == 425 || status == 429 || (status > 501 && status != 505);
}

static struct outcome judge_reply(struct client *client, const struct http_reply *reply, sb_key key)
{
    sb_str body = reply->body;
    /* Slack explains with one word, such as channel_is_archived. More might echo a secret. */
    bool is_code =
        body.len <= 40 && strchr(body.ptr, '_') && strspn(body.ptr, G_CSET_a_2_z "_") == body.len;
    /* Slack's Web API and its imitators refuse with a 200. */
    bool says_no = g_str_has_prefix(body.ptr, "{\"ok\":false");
    struct outcome outcome = {SB_OK};

    if (reply->status < 300 && !says_no)
        return outcome;
    outcome.status = may_pass(client, reply->status, key) ? SB_RETRY : SB_FAIL;
    outcome.is_misconfigured = *http_advice(reply->status) != '\0';
    outcome.retry_after_ms = reply->retry_after_ms;
    g_snprintf(outcome.cause, sizeof outcome.cause, "the server answered %ld%s%s%s", reply->status,
               is_code || says_no ? " " : "",
               is_code   ? body.ptr
               : says_no ? "with \"ok\":false"
                         : "",
               http_advice(reply->status));
    return outcome;
}

struct outcome client_post(struct client *client, sb_str body, sb_key key, int64_t timeout_ms)
{
    char digits[SB_FORMAT_MAX];
    struct outcome outcome = {SB_RETRY};

    *sb_format_key(digits, key) = '\0';
    g_autofree char *line = g_strconcat("Idempotency-Key: ", client->instance, "-", digits, NULL);
    struct http_reply reply = http_post(client->http, body, line, timeout_ms);

    if (reply.status)
        outcome = judge_reply(client, &reply, key);
    else
        g_snprintf(outcome.cause, sizeof outcome.cause, "no answer: %s", reply.error);
    if (outcome.status != SB_RETRY)
        client->failing_since_ms = 0;
    return outcome;
}
