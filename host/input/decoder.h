/* Turns text into priced records. This is the only place where an event is
 * parsed. A decoder is for one thread at a time, and may serve many sources. */
#ifndef HOST_INPUT_DECODER_H
#define HOST_INPUT_DECODER_H

#include "event/read.h"
#include "input/framer.h"
#include "otlp/otlp.h"
#include "price/prices.h"

/* One file, request or connection. Embed it to give the callbacks more to go on. */
struct source {
    void (*refused)(struct source *source, uint64_t line, struct refusal refusal);
    /* Optional: sees each event, and may give it an id or a key. Its `text` starts
     * at byte `offset` of the source. */
    void (*stamp)(struct source *source, struct event *event, sb_str text, uint64_t offset);
    struct framer framer;
    uint64_t consumed;
    uint64_t refusals;
    bool unreadable; /* It is no text of ours, and the rest is dropped. */
};

struct decoder {
    GString *records; /* Waiting for intake_submit(). */
    struct otlp_sink otlp_sink;
    struct event_reader reader;
    struct prices *prices; /* Borrowed from `pricer`. */
    struct pricer *pricer;
    struct otlp *otlp;
    int64_t arrival_ns;
};

struct decoder *decoder_new(struct prices *prices, GTimeZone *zone, struct otlp *otlp);
void decoder_free(struct decoder *decoder);

/* Decodes the whole events in `text`, which has a NUL after its end, and returns
 * how many bytes it is done with. Pass the rest again, with more behind it. */
size_t decoder_feed(struct decoder *decoder, struct source *source, sb_str text, bool is_last);

/* Decodes lines out of turn, with a fresh source that has no `refused`. True if
 * they were whole, good events, and left that source at rest. It does nothing
 * that cannot be taken back by dropping the records. */
bool decoder_try(struct decoder *decoder, struct source *trial, sb_str text);

bool source_is_at_rest(const struct source *source);

/* Adds an event that came by another way. */
void decoder_add(struct decoder *decoder, struct event *event);

#endif
