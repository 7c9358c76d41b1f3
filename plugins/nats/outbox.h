/* The events that wait to go to one partition. Its messages go one at a time, which keeps
 * them in order. */
#ifndef NATS_PLUGIN_OUTBOX_H
#define NATS_PLUGIN_OUTBOX_H

#include "broker.h"

struct outbox {
    char *subject;
    const char *partition_by; /* Borrowed. */
    GString *text;
    GArray *lines;
};

void outbox_init(struct outbox *outbox, const struct broker *broker, uint32_t partition,
                 const char *partition_by);
void outbox_clear(struct outbox *outbox);

/* Adds an event's wire form. If it has no id, it gets `id_prefix` and its key. */
void outbox_add(struct outbox *outbox, const sb_event *event, sb_str json, sb_str id_prefix);

/* Empties it: each event is acknowledged by JetStream, or failed for its size. After
 * SB_RETRY it holds the rest. */
sb_status outbox_send(struct outbox *outbox, struct broker *broker);

#endif
