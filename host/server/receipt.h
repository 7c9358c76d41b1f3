/* What a client is told about the events that it sent, over HTTP or the socket. */
#ifndef HOST_SERVER_RECEIPT_H
#define HOST_SERVER_RECEIPT_H

#include "common/json_writer.h"
#include "input/stream.h"

struct receipt {
    struct stream stream;
    const char *origin;        /* Names the input in the log. */
    struct json_writer errors; /* An array that is not ended yet, if `out` is set. */
};

void receipt_init(struct receipt *receipt, const char *origin);
void receipt_clear(struct receipt *receipt);

/* Appends a line of JSON with the counts and the first hundred refusals. Call it once. */
void receipt_write(struct receipt *receipt, struct admitted counts, GString *out);

/* Appends a line of JSON that says why a client is not served. */
void receipt_write_error(const char *message, GString *out);

#endif
