/* Pulls from the durable consumer of each partition that this host takes.
 *
 * libnats's Fetch blocks on one consumer at a time, so it would have to poll. Here one
 * request waits at the broker for each partition, and all answers come to one inbox.
 */
#ifndef NATS_PLUGIN_PULLER_H
#define NATS_PLUGIN_PULLER_H

#include "broker.h"

/* One partition. */
struct pull {
    bool is_ours;
    bool is_waiting; /* A request is at the broker. */
    int64_t due_ms;  /* While waiting, when it counts as lost; else the time for the next. */
    int64_t size;    /* The bytes that the request asks for, */
    int64_t bytes;   /* and what it has brought so far. */
    int64_t messages;
    bool has_backlog; /* The broker held more when it sent the last message. */
};

struct puller {
    struct broker broker;
    natsInbox *inbox;
    natsSubscription *answers; /* NULL unless it is bound to the consumers. */
    struct pull pulls[MOST_PARTITIONS];
};

/* Connects, and creates and binds to the consumers, unless that is done. */
sb_status puller_open(struct puller *puller);

/* The consumers stay at the broker. */
void puller_close(struct puller *puller);

/* Sends a request for each partition that has none waiting. */
sb_status puller_ask(struct puller *puller);

/* Sets `*message` to the next one, or to NULL if none comes within `wait_ms`. */
sb_status puller_next(struct puller *puller, int64_t wait_ms, natsMsg **message);

/* Whether the broker held more for any partition, when it last sent a message of it. */
bool puller_has_backlog(const struct puller *puller);

/* The `partition_by` of the edge that sent it, or NULL. It lives as long as the message. */
const char *puller_partition_by(natsMsg *message);

/* If this is lost, the message comes again. */
void puller_acknowledge(struct puller *puller, const natsMsg *message);

/* Says that the message is still being worked on, so that it does not come again yet. */
void puller_keep(struct puller *puller, const natsMsg *message);

#endif
