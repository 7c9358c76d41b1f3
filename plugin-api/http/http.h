/* Posts to the URL in a plugin's options, with their headers and certificates, over one
 * connection that stays open. No message from here holds the URL or a header. */
#ifndef HTTP_HTTP_H
#define HTTP_HTTP_H

#include <signalbus/plugin.h>
#include <stdbool.h>

/* What http_new() reads, besides `url`. */
// clang-format off
#define HTTP_OPTIONS \
    {"header", SB_OPT_TEXT, SB_OPT_FAMILY | SB_OPT_SECRET, .help = "A header to send, such as header.Authorization."}, \
    {"request_timeout", SB_OPT_DURATION, .help = "How long a request may take; by default 10s, or less under a short timeout."}, \
    {"ca_file", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "PEM certificates to trust for HTTPS."}, \
    {"cert_file", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "A PEM certificate to show to the server."}, \
    {"key_file", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "Its private key, unless cert_file holds that too."}
// clang-format on

struct http;

struct http_reply {
    long status;       /* 0 if there was no answer, */
    const char *error; /* and then a constant that says why. */
    int64_t retry_after_ms;
    sb_str body; /* Its first 64 KiB or so, until the next request. */
};

/* Connects to nothing. `usual_path`, unless it is NULL, goes on a URL that has no path.
 * NULL after host->fail(). */
struct http *http_new(const sb_host *host, const char *usual_path);
void http_free(struct http *http);

/* Adds a header to every request, unless the options have one of that name. */
void http_add_header(struct http *http, const char *name, const char *value);

/* In lower case. */
const char *http_host_name(const struct http *http);

/* The longest that a request should take. It is well under the instance's timeout. */
int64_t http_timeout_ms(const struct http *http);

/* `header` is NULL, or a line for this request alone. Redirects are not followed. */
struct http_reply http_post(struct http *http, sb_str body, const char *header, int64_t timeout_ms);

/* What to correct, from "; " on. Empty unless the status shows a fault in the options. */
const char *http_advice(long status);

#endif
