/* The body of a request, within the limits on memory. For one thread at a time. */
#ifndef HOST_SERVER_BODY_H
#define HOST_SERVER_BODY_H

#include "base/quota.h"

#include <signalbus/base.h>

#define BODY_ENCODINGS "gzip, deflate, zstd"

enum {
    BODY_MAX_BYTES = 64 << 20
};

enum body_result {
    BODY_OK,
    BODY_TOO_LARGE,
    BODY_NO_ROOM, /* For now. */
    BODY_CORRUPT,
    BODY_UNKNOWN_ENCODING
};

/* Start it zeroed, with `most` and the claim's quota set. */
struct body {
    char *data; /* With a NUL after its end. NULL while it is empty. */
    size_t len;
    size_t room;
    size_t expected; /* Its announced length, or 0. */
    size_t most;
    struct claim claim;
};

static inline sb_str body_text(const struct body *body)
{
    return (sb_str){body->data ? body->data : "", body->len};
}

enum body_result body_add(struct body *body, sb_str part);

/* Whether `encoding`, which may be NULL, names something to undo. */
bool body_is_encoded(const char *encoding);

/* Replaces the body with what it stands for. */
enum body_result body_decode(struct body *body, const char *encoding);

/* Gives the memory of the bytes from `start` to `end` back to the system. */
void body_forget(struct body *body, size_t start, size_t end);

/* Frees it, and gives its claim back. */
void body_clear(struct body *body);

#endif
