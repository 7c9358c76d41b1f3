/* Reads events from a descriptor, a piece at a time. */
#ifndef HOST_INPUT_STREAM_H
#define HOST_INPUT_STREAM_H

#include "input/intake.h"

#include <sys/types.h>

/* Embed it, as a source is embedded. */
struct stream {
    struct source source;
    GString *unread; /* The start of an event that has not ended yet. */
    struct intake_counts counts;
};

/* Reads once, at most `most` bytes, onto the end of `unread`. Returns as read() does. */
ssize_t stream_read(struct stream *stream, int fd, uint64_t most);

/* Journals the whole events that were read. If that fails, the stream is as it
 * was, and the call can be made again. */
bool stream_submit(struct stream *stream, struct intake *intake, bool is_last, GError **error);

void stream_clear(struct stream *stream);

#endif
