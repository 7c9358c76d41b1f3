/* Reads events from a descriptor, a piece at a time. */
#ifndef HOST_INPUT_STREAM_H
#define HOST_INPUT_STREAM_H

#include "input/intake.h"

#include <sys/types.h>

/* Embed it, as a source is embedded. */
struct stream {
    struct source source;
    /* Optional: sees the records of each piece, in order, before they are journalled. */
    void (*seal)(struct stream *stream, GString *records);
    GString *unread; /* The start of an event that has not ended yet. */
    struct intake_counts counts;
};

/* Reads one piece of at most `most` bytes, and returns as read() does. */
ssize_t stream_read_onto(GString *text, int fd, uint64_t most);

/* The same onto `unread`, and then a few more pieces if they are waiting. */
ssize_t stream_read(struct stream *stream, int fd, uint64_t most);

void stream_add(struct stream *stream, sb_str text);

/* Journals the whole events that were read. If that fails, the stream is as it
 * was, and the call can be made again. */
bool stream_submit(struct stream *stream, struct intake *intake, bool is_last, GError **error);

/* Whether it is at the start of a line, outside any event or array. Then the next
 * text means the same to it as to a fresh source, and the records that
 * decoder_try() made of that text can be journalled in its place. */
bool stream_is_at_rest(const struct stream *stream);
bool stream_submit_trial(struct stream *stream, struct intake *intake, struct decoder *decoder,
                         const struct source *trial, GError **error);

void stream_clear(struct stream *stream);

#endif
