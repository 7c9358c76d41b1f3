/* One pass of a decoder over some text. Shared by the decoder's own files only. */
#ifndef HOST_INPUT_FEED_H
#define HOST_INPUT_FEED_H

#include "input/decoder.h"

struct feed {
    struct decoder *decoder;
    struct source *source;
    struct stretch text;
    const char *start; /* Of the text, which is at `start_offset` in the source. */
    uint64_t start_offset;
    int64_t wrapper_ns; /* The time that was written around the text, or 0. */
    unsigned depth;     /* The wrappers and lists around it. */
};

enum {
    FEED_MOST_DEPTH = 3
};

static inline uint64_t feed_offset(const struct feed *feed)
{
    return feed->start_offset + (size_t)(feed->text.at - feed->start);
}

/* decoder.c */

void decoder_add_event(struct event *event, void *decoder);

/* NULL and a `*cause` if it is no JSON. */
const struct json *decoder_parse(struct decoder *decoder, sb_str text, const char **cause);

/* The same without a cause, and without ending the life of what was parsed before. */
const struct json *decoder_peek(struct decoder *decoder, sb_str text);

/* feed.c: finds the records. */

void feed_refuse(const struct feed *feed, const char *field, const char *cause);

/* Decodes all of `text`, which the current record holds. It takes a copy first. */
void feed_inner(const struct feed *feed, sb_str text, uint64_t offset, int64_t wrapper_ns);

/* dispatch.c: decides what a record is. */

/* `root` is the current record, or a part of it. False if it is a line of a container's log,
 * which container_feed() is then to read. */
bool dispatch_record(const struct feed *feed, const struct json *root, int64_t wrapper_ns);

/* Takes the members of an object up to its first list, which is left empty. True if the list
 * holds records, which can then be read one by one. */
bool dispatch_list_head(const struct feed *feed, const struct json *head);

#endif
