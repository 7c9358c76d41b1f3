#include "guard/ask.h"

#include "base/error.h"
#include "common/clock.h"
#include "common/json_writer.h"
#include "common/loopback.h"

#include <curl/curl.h>
#include <inttypes.h>

enum {
    LARGEST_REPLY = 1 << 20
};

struct exchange {
    const struct asking *asking;
    CURL *curl;
    int64_t deadline_ms;
    GString *reply;
    long status;
};

static const char *run_of(const struct hook *hook)
{
    return hook->subagent_id ? hook->subagent_id : hook->session_id;
}

/* The tool's input stays on this machine. */
static GString *event_of(const struct asking *asking, const struct hook *hook)
{
    struct json_writer json = {g_string_new(NULL)};
    g_autofree char *digest = g_strdup_printf("%016" PRIx64, hook->input_digest);

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", "ToolCallStarted");
    json_put_string(&json, "service", asking->service ? asking->service : hook->service);
    json_put_string(&json, "agent_id", run_of(hook));
    json_put_string(&json, "tool_name", hook->tool_name);
    json_put_string(&json, "tool_use_id", hook->tool_use_id);
    json_begin_object(&json, "input");
    json_put_string(&json, "digest", digest);
    json_end_object(&json);
    json_begin_object(&json, "labels");
    for (char **label = asking->labels; *label; label += 2) {
        json_put_key(&json, sb_str_of(label[0]));
        json_put_string(&json, NULL, label[1]);
    }
    json_end_object(&json);
    json_end_object(&json);
    return json.out;
}

static void add_parameter(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_c(path, strchr(path->str, '?') ? '&' : '?');
    g_string_append_uri_escaped(path, name, NULL, false);
    g_string_append_c(path, '=');
    g_string_append_uri_escaped(path, value, NULL, false);
}

static GString *question_of(const struct asking *asking, const struct hook *hook)
{
    GString *path = g_string_new("/v1/budget");

    add_parameter(path, "agent_id", run_of(hook));
    add_parameter(path, "parent_agent_id", hook->subagent_id ? hook->session_id : NULL);
    add_parameter(path, "agent_name", hook->subagent_name ? hook->subagent_name : hook->cli_name);
    add_parameter(path, "service", asking->service ? asking->service : hook->service);
    add_parameter(path, "model", hook->model);
    for (char **label = asking->labels; *label; label += 2) {
        g_autofree char *name = g_strconcat("labels.", label[0], NULL);

        add_parameter(path, name, label[1]);
    }
    return path;
}

static size_t keep_reply(char *data, size_t size, size_t count, void *reply)
{
    sb_text_add(reply, data, count);
    return ((GString *)reply)->len <= LARGEST_REPLY ? count : 0;
}

static bool set_up(const struct exchange *exchange, GError **error)
{
    const struct asking *asking = exchange->asking;
    g_autoptr(GUri) uri = g_uri_parse(asking->url, G_URI_FLAGS_NONE, NULL);
    CURL *curl = exchange->curl;

    if (!uri || !g_uri_get_host(uri) || g_uri_get_userinfo(uri) || g_uri_get_query(uri))
        return error_set(error,
                         "expected a URL such as http://127.0.0.1:4318, with no user or query");
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange->reply);
    /* Otherwise a timeout still waits for the look-up of a name. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    if (loopback_is_host(g_uri_get_host(uri)))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (asking->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, asking->ca_file);
    if (asking->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, asking->token);
    }
    return true;
}

/* A GET, unless there is a body. */
static bool request(struct exchange *exchange, const char *path, const char *body, int wait_ms,
                    GError **error)
{
    g_autofree char *url = g_strconcat(exchange->asking->url, path, NULL);
    CURL *curl = exchange->curl;

    g_string_truncate(exchange->reply, 0);
    exchange->status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(wait_ms, 1));
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    CURLcode result = curl_easy_perform(curl);

    if (result != CURLE_OK)
        return error_set(error, "cannot reach %s: %s", exchange->asking->url,
                         curl_easy_strerror(result));
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange->status);
    return true;
}

static bool read_answer(const struct exchange *exchange, char **reason, GError **error)
{
    struct json_parser *parser = json_parser_new();
    const char *cause;
    const struct json *root = json_parse(parser, sb_text_view(exchange->reply), &cause);
    const struct json *allowed = json_member(parser, root, "allowed");
    bool is_answer = allowed && exchange->status == (json_is_true(allowed) ? 200 : 429);

    if (is_answer && exchange->status == 429) {
        *reason = hook_copy_member(parser, root, "reason");
        if (!*reason)
            *reason = g_strdup("A limit is reached.");
    }
    json_parser_free(parser);
    /* With 404, nothing is configured that could refuse. */
    if (is_answer || exchange->status == 404)
        return true;
    if (exchange->status == 401)
        return error_set(error, "%s wants another token; set SIGNALBUS_TOKEN",
                         exchange->asking->url);
    return error_set(error, "%s answered %ld", exchange->asking->url, exchange->status);
}

/* A daemon that takes no events, as with a full journal, may still refuse. */
static bool converse(struct exchange *exchange, const struct hook *hook, char **reason,
                     GError **error)
{
    const struct asking *asking = exchange->asking;
    g_autoptr(GString) event = event_of(asking, hook);
    g_autoptr(GString) question = question_of(asking, hook);
    bool is_told = !hook->is_before_tool || (request(exchange, "/v1/events", event->str,
                                                     (int)(asking->timeout_ms / 2), NULL) &&
                                             exchange->status == 200);

    if (!request(exchange, question->str, NULL, clock_until(exchange->deadline_ms), error) ||
        !read_answer(exchange, reason, error))
        return false;
    return is_told || *reason || error_set(error, "%s has not taken the tool call", asking->url);
}

bool ask_daemon(const struct asking *asking, const struct hook *hook, char **reason, GError **error)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    struct exchange exchange = {asking, curl_easy_init(), clock_ms() + asking->timeout_ms, reply};

    *reason = NULL;
    bool ok = set_up(&exchange, error) && converse(&exchange, hook, reason, error);
    curl_easy_cleanup(exchange.curl);
    return ok;
}
