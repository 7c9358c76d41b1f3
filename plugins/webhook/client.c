#include "client.h"

#include "common/clock.h"
#include "common/loopback.h"

#include <curl/curl.h>
#include <errno.h>
#include <signalbus/text.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_MS = 10000,
    LONGEST_REPLY = 64 << 10,
};

struct client {
    const char *instance;
    CURL *curl;
    struct curl_slist *headers;
    GString *reply;
    char *host_name;
    int64_t timeout_ms;
    int64_t retry_500_ms;
    sb_key failing;           /* The request that last got a 500, */
    int64_t failing_since_ms; /* and when it first did; 0 if none. */
};

static size_t take_reply(char *data, size_t size, size_t len, void *user)
{
    GString *reply = user;

    sb_text_add(reply, data, len);
    return reply->len > LONGEST_REPLY ? 0 : len;
}

static char *url_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;

    curl_url_get(url, part, &text, 0);
    char *copy = g_ascii_strdown(text ? text : "", -1);
    curl_free(text);
    return copy;
}

/* libcurl itself resolves every name under .localhost to the loopback. */
static bool is_loopback(const char *name)
{
    return loopback_is_host(name) || g_str_has_suffix(name, ".localhost");
}

static sb_status read_url(const sb_host *host, struct client *client)
{
    const char *text = host->option(host, "url").text.ptr;
    CURLU *url = curl_url();
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, 0);
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME);

    client->host_name = url_part(url, CURLUPART_HOST);
    curl_url_cleanup(url);
    if (code != CURLUE_OK || !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        return host->fail(host, SB_FAIL,
                          "url: expected one that starts with https:// or http://%s%s",
                          code ? ": " : "", code ? curl_url_strerror(code) : "");
    curl_easy_setopt(client->curl, CURLOPT_URL, text);
    if (is_loopback(client->host_name))
        curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    return SB_OK;
}

/* The first header of a name is the one that is sent. */
static void add_header(struct client *client, const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);

    for (const struct curl_slist *header = client->headers; header; header = header->next) {
        if (g_ascii_strncasecmp(header->data, line, strlen(name) + 1) == 0)
            return;
    }
    client->headers = curl_slist_append(client->headers, line);
}

static sb_status read_headers(const sb_host *host, struct client *client)
{
    const char *name;
    const char *value;

    for (size_t i = 0; (value = host->option_at(host, "header", i, &name).text.ptr); i++) {
        if (name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.")] ||
            strpbrk(value, "\r\n"))
            return host->fail(host, SB_FAIL,
                              "header.%s: expected a name of letters, digits and dashes, and a "
                              "value of one line",
                              name);
        add_header(client, name, value);
    }
    add_header(client, "Content-Type", "application/json");
    add_header(client, "User-Agent", "signalbus");
    add_header(client, "Expect", ""); /* Or a large body waits a second for leave to go. */
    return SB_OK;
}

static sb_status read_timeouts(const sb_host *host, struct client *client)
{
    sb_value asked = host->option(host, "request_timeout");
    int64_t most_ms = MAX(host->timeout_ms * 4 / 5, 1);

    client->retry_500_ms = host->option(host, "retry_500_for").integer;
    client->timeout_ms = asked.kind ? asked.integer : MIN(DEFAULT_TIMEOUT_MS, most_ms);
    if (client->timeout_ms < 1 || client->timeout_ms > most_ms)
        return host->fail(host, SB_FAIL,
                          "request_timeout: expected 1ms to %" G_GINT64_FORMAT
                          "ms, which is four fifths of this plugin's timeout",
                          most_ms);
    return SB_OK;
}

static sb_status read_ca_file(const sb_host *host, struct client *client)
{
    const char *path = host->option(host, "ca_file").text.ptr;

    if (path && access(path, R_OK) != 0)
        return host->fail(host, SB_FAIL, "ca_file: cannot read %s: %s", path, g_strerror(errno));
    if (path)
        curl_easy_setopt(client->curl, CURLOPT_CAINFO, path);
    return SB_OK;
}

struct client *client_new(const sb_host *host)
{
    struct client *client = g_new(struct client, 1);

    curl_global_init(CURL_GLOBAL_DEFAULT);
    *client = (struct client){host->instance, curl_easy_init(), .reply = g_string_new(NULL)};
    curl_easy_setopt(client->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(client->curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout waits for a name look-up that hangs. */
    curl_easy_setopt(client->curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client->reply);
    if (read_url(host, client) != SB_OK || read_headers(host, client) != SB_OK ||
        read_timeouts(host, client) != SB_OK || read_ca_file(host, client) != SB_OK)
        g_clear_pointer(&client, client_free);
    return client;
}

void client_free(struct client *client)
{
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->headers);
    curl_global_cleanup();
    g_string_free(client->reply, true);
    g_free(client->host_name);
    g_free(client);
}

bool client_is_slack(const struct client *client)
{
    return g_str_equal(client->host_name, "hooks.slack.com") ||
           g_str_equal(client->host_name, "hooks.slack-gov.com");
}

int64_t client_timeout_ms(const struct client *client)
{
    return client->timeout_ms;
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

/* Empty unless the fault is in the options. */
static const char *advice_for(long status)
{
    if (status >= 300 && status < 400)
        return "; redirects are not followed, so set url to the new address";
    if (status == 401 || status == 403)
        return "; check the token";
    return status == 404 || status == 405 || status == 410 ? "; check the url" : "";
}

static struct outcome judge_reply(struct client *client, long status, sb_key key)
{
    const GString *reply = client->reply;
    /* Slack explains with one word, such as channel_is_archived. More might echo a secret. */
    bool is_code = reply->len <= 40 && strchr(reply->str, '_') &&
                   strspn(reply->str, G_CSET_a_2_z "_") == reply->len;
    /* Slack's Web API and its imitators refuse with a 200. */
    bool says_no = g_str_has_prefix(reply->str, "{\"ok\":false");
    struct outcome outcome = {SB_OK};
    curl_off_t seconds = 0;

    if (status < 300 && !says_no)
        return outcome;
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &seconds);
    outcome.status = may_pass(client, status, key) ? SB_RETRY : SB_FAIL;
    outcome.is_misconfigured = *advice_for(status) != '\0';
    outcome.retry_after_ms = CLAMP(seconds, 0, 3600) * 1000;
    g_snprintf(outcome.cause, sizeof outcome.cause, "the server answered %ld%s%s%s", status,
               is_code || says_no ? " " : "",
               is_code   ? reply->str
               : says_no ? "with \"ok\":false"
                         : "",
               advice_for(status));
    return outcome;
}

struct outcome client_post(struct client *client, sb_str body, sb_key key, int64_t timeout_ms)
{
    char digits[SB_FORMAT_MAX];
    struct outcome outcome = {SB_RETRY};
    long status = 0;

    *sb_format_key(digits, key) = '\0';
    g_autofree char *line = g_strconcat("Idempotency-Key: ", client->instance, "-", digits, NULL);
    struct curl_slist headers = {line, client->headers};

    g_string_truncate(client->reply, 0);
    curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, &headers);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.len);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body.ptr);
    curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    CURLcode code = curl_easy_perform(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, NULL);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);

    /* The status is the answer, even if the rest of the reply never ends. */
    if (status >= 200)
        outcome = judge_reply(client, status, key);
    else
        g_snprintf(outcome.cause, sizeof outcome.cause, "no answer: %s", curl_easy_strerror(code));
    if (outcome.status != SB_RETRY)
        client->failing_since_ms = 0;
    return outcome;
}
