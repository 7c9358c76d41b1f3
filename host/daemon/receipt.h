/* What a client is told about the events that it sent, over HTTP or the socket. */
#ifndef HOST_DAEMON_RECEIPT_H
#define HOST_DAEMON_RECEIPT_H

#include "input/stream.h"

struct receipt {
    struct stream stream;
    const char *origin; /* Names the input in the log. */
    GString *errors;
    uint64_t listed;
};

void receipt_init(struct receipt *receipt, const char *origin);
void receipt_clear(struct receipt *receipt);

/* Appends a line of JSON with the counts and the first hundred refusals. */
void receipt_write(const struct receipt *receipt, GString *out);

/* Logs a refusal, less and less often. Any thread may call it. */
void receipt_log_refusal(const char *origin, uint64_t line, struct refusal refusal);

#endif
