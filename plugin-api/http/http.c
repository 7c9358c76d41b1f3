#include "http/http.h"

#include "common/loopback.h"

#include <curl/curl.h>
#include <errno.h>
#include <signalbus/text.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_MS = 10000,
    LONGEST_REPLY = 64 << 10,
    LONGEST_RETRY_AFTER_S = 3600,
};

struct http {
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    GString *reply;
    char *host_name;
    int64_t timeout_ms;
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

static sb_status read_url(const sb_host *host, struct http *http, const char *usual_path)
{
    CURLUcode code = curl_url_set(http->url, CURLUPART_URL, host->option(host, "url").text.ptr, 0);
    g_autofree char *scheme = url_part(http->url, CURLUPART_SCHEME);
    g_autofree char *path = url_part(http->url, CURLUPART_PATH);

    http->host_name = url_part(http->url, CURLUPART_HOST);
    if (code != CURLUE_OK || !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        return host->fail(host, SB_FAIL,
                          "url: expected one that starts with https:// or http://%s%s",
                          code ? ": " : "", code ? curl_url_strerror(code) : "");
    if (usual_path && g_str_equal(path, "/"))
        curl_url_set(http->url, CURLUPART_PATH, usual_path, 0);
    curl_easy_setopt(http->curl, CURLOPT_CURLU, http->url);
    if (is_loopback(http->host_name))
        curl_easy_setopt(http->curl, CURLOPT_PROXY, "");
    return SB_OK;
}

void http_add_header(struct http *http, const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);

    for (const struct curl_slist *header = http->headers; header; header = header->next) {
        if (g_ascii_strncasecmp(header->data, line, strlen(name) + 1) == 0)
            return;
    }
    http->headers = curl_slist_append(http->headers, line);
}

static sb_status read_headers(const sb_host *host, struct http *http)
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
        http_add_header(http, name, value);
    }
    http_add_header(http, "User-Agent", "signalbus");
    http_add_header(http, "Expect", ""); /* Or a large body waits a second for leave to go. */
    return SB_OK;
}

static sb_status read_timeout(const sb_host *host, struct http *http)
{
    sb_value asked = host->option(host, "request_timeout");
    int64_t most_ms = MAX(host->timeout_ms * 4 / 5, 1);

    http->timeout_ms = asked.kind ? asked.integer : MIN(DEFAULT_TIMEOUT_MS, most_ms);
    if (http->timeout_ms < 1 || http->timeout_ms > most_ms)
        return host->fail(host, SB_FAIL,
                          "request_timeout: expected 1ms to %" G_GINT64_FORMAT
                          "ms, which is four fifths of this plugin's timeout",
                          most_ms);
    return SB_OK;
}

static sb_status read_pem_file(const sb_host *host, struct http *http, const char *name,
                               CURLoption use)
{
    const char *path = host->option(host, name).text.ptr;

    if (!path)
        return SB_OK;
    if (access(path, R_OK) != 0)
        return host->fail(host, SB_FAIL, "%s: cannot read %s: %s", name, path, g_strerror(errno));
    curl_easy_setopt(http->curl, use, path);
    return SB_OK;
}

static sb_status read_certificates(const sb_host *host, struct http *http)
{
    if (host->option(host, "key_file").kind && !host->option(host, "cert_file").kind)
        return host->fail(host, SB_FAIL, "key_file: also set cert_file");
    if (read_pem_file(host, http, "ca_file", CURLOPT_CAINFO) != SB_OK ||
        read_pem_file(host, http, "cert_file", CURLOPT_SSLCERT) != SB_OK)
        return SB_FAIL;
    return read_pem_file(host, http, "key_file", CURLOPT_SSLKEY);
}

struct http *http_new(const sb_host *host, const char *usual_path)
{
    struct http *http = g_new(struct http, 1);

    curl_global_init(CURL_GLOBAL_DEFAULT);
    *http = (struct http){curl_easy_init(), curl_url(), .reply = g_string_new(NULL)};
    curl_easy_setopt(http->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(http->curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout waits for a name look-up that hangs. */
    curl_easy_setopt(http->curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, http->reply);
    if (read_url(host, http, usual_path) != SB_OK || read_headers(host, http) != SB_OK ||
        read_timeout(host, http) != SB_OK || read_certificates(host, http) != SB_OK)
        g_clear_pointer(&http, http_free);
    return http;
}

void http_free(struct http *http)
{
    curl_easy_cleanup(http->curl);
    curl_url_cleanup(http->url);
    curl_slist_free_all(http->headers);
    curl_global_cleanup();
    g_string_free(http->reply, true);
    g_free(http->host_name);
    g_free(http);
}

const char *http_host_name(const struct http *http)
{
    return http->host_name;
}

int64_t http_timeout_ms(const struct http *http)
{
    return http->timeout_ms;
}

struct http_reply http_post(struct http *http, sb_str body, const char *header, int64_t timeout_ms)
{
    struct curl_slist headers = {(char *)header, http->headers};
    long status = 0;
    curl_off_t seconds = 0;

    g_string_truncate(http->reply, 0);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, header ? &headers : http->headers);
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.len);
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body.ptr);
    curl_easy_setopt(http->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    CURLcode code = curl_easy_perform(http->curl);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, NULL);
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);

    /* The status is the answer, even if the rest of the reply never ends. */
    if (status < 200)
        return (struct http_reply){.error = curl_easy_strerror(code)};
    return (struct http_reply){status,
                               .retry_after_ms = CLAMP(seconds, 0, LONGEST_RETRY_AFTER_S) * 1000,
                               .body = sb_text_view(http->reply)};
}

const char *http_advice(long status)
{
    if (status >= 300 && status < 400)
        return "; redirects are not followed, so set url to the new address";
    if (status == 401 || status == 403)
        return "; check the token";
    return status == 404 || status == 405 || status == 410 ? "; check the url" : "";
}
