/* Posts to the configured URL, and says what each outcome means. No message
 * from here holds the URL, a header or more of a reply than an error code. */
#ifndef WEBHOOK_CLIENT_H
#define WEBHOOK_CLIENT_H

#include <signalbus/plugin.h>
#include <stdbool.h>

struct client;

struct outcome {
    sb_status status; /* SB_RETRY if the same request may yet succeed. */
    int64_t retry_after_ms;
    bool is_misconfigured; /* No other body would fare better. */
    char cause[160];
};

/* Reads the options, and connects to nothing. NULL after host->fail(). */
struct client *client_new(const sb_host *host);
void client_free(struct client *client);

bool client_is_slack(const struct client *client);

/* The longest that a request takes. It is well under the instance's timeout. */
int64_t client_timeout_ms(const struct client *client);

/* `timeout_ms` is from 1 to client_timeout_ms(). */
struct outcome client_post(struct client *client, sb_str body, sb_key key, int64_t timeout_ms);

#endif
