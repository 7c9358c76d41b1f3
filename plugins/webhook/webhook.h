/* An instance, as the plugin's own files share it. */
#ifndef WEBHOOK_WEBHOOK_H
#define WEBHOOK_WEBHOOK_H

#include "client.h"
#include "common/clock.h"
#include "form.h"

enum {
    TICK_MS = 500,
};

struct member {
    sb_key key;
    size_t start; /* Of its item, in `items`. */
    size_t end;
};

/* Events whose handler has returned, and that are not settled yet. */
struct pending_post {
    GString *items;
    GArray *members;
    guint settled;
    bool one_by_one;        /* It was refused, so its members go one by one. */
    struct outcome outcome; /* Of the last try. */
    int64_t not_before_ms;  /* From Retry-After, on the monotonic clock. */
};

struct webhook {
    struct client *client;
    struct form form;
    struct throttle throttle;
    int64_t spare_for_notices; /* Requests past the default limit that only alerts may use. */
    struct pending_post batch;
    bool summary_saved;
    int64_t summary_due_ms; /* On the monotonic clock. */
    int64_t summary_pause_ms;
    GString *item;
    GString *body;
};

/* Wraps items into a body, and posts it. */
struct outcome send_items(struct webhook *hook, sb_str items, sb_key key, int64_t timeout_ms);

/* The handlers: for `batch = 1`, and for more. */
sb_status send_one(const sb_host *host, const sb_event *event, void *user);
sb_status send_in_batch(const sb_host *host, const sb_event *event, void *user);

/* SB_OK once every member of the batch has arrived or is set aside; or SB_RETRY. */
sb_status send_batch(const sb_host *host, struct webhook *hook);

/* For `flush`, for a timer of TICK_MS, and for `fini`. */
void summary_save(const sb_host *host, struct webhook *hook);
sb_status summary_tick(const sb_host *host, void *user);
sb_status summary_send_last(const sb_host *host, struct webhook *hook);

#endif
