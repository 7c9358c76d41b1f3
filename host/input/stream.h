/* Events that arrive a piece at a time. For one thread at a time. */
#ifndef HOST_INPUT_STREAM_H
#define HOST_INPUT_STREAM_H

#include "input/intake.h"

/* Embed it, as a source is embedded. */
struct stream {
    struct source source;
    /* Optional: sees all records, in order, before they are journalled. */
    void (*seal)(struct stream *stream, sb_str records);
    GString *unread; /* What was added and is not decoded yet. May be NULL. */
};

void stream_add(struct stream *stream, sb_str text);

static inline size_t stream_unread_size(const struct stream *stream)
{
    return stream->unread ? stream->unread->len : 0;
}

/* Decodes the whole events that were added, into a parcel under `claim`. If that
 * is cut short, the stream cannot go on. */
struct parcel stream_decode(struct stream *stream, struct intake *intake, struct claim claim,
                            bool is_last);

/* Adds and decodes `text`, which has a NUL after its end, without a copy where it can.
 * `parsed` is NULL, or was filled from that text. */
struct parcel stream_decode_more(struct stream *stream, struct intake *intake, sb_str text,
                                 struct parsed *parsed, bool is_last);

/* Whether it is at the start of a line, outside any event or array. Then the next
 * text means the same to it as to a fresh source, and the parcel that
 * decoder_try() made of that text can be adopted in its place. */
bool stream_is_at_rest(const struct stream *stream);
void stream_adopt_trial(struct stream *stream, const struct source *trial,
                        const struct parcel *parcel);

void stream_clear(struct stream *stream);

#endif
