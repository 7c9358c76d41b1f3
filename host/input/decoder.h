/* Turns text into a parcel of records. This is the only place where an event is
 * parsed. A decoder is for one thread at a time, and may serve many sources. */
#ifndef HOST_INPUT_DECODER_H
#define HOST_INPUT_DECODER_H

#include "event/near_miss.h"
#include "event/read.h"
#include "input/framer.h"
#include "input/parcel.h"
#include "input/parsed.h"
#include "session/session.h"
#include "stage/stage.h"

/* One file, request or connection. Embed it to give the callbacks more to go on. */
struct source {
    void (*refused)(struct source *source, uint64_t line, struct refusal refusal);
    /* Optional: sees each event, and may give it an id or a key. Its `text` starts
     * at byte `offset` of the source. */
    void (*stamp)(struct source *source, struct event *event, sb_str text, uint64_t offset);
    uint64_t seed;        /* For `stamp`. */
    uint64_t waiting_end; /* Events before this offset get EVENT_WAS_WAITING. */
    struct framer framer;
    uint64_t consumed;
    uint64_t refusals;
    bool unreadable;        /* It is no text of ours, and the rest is dropped. */
    bool has_begun;         /* Its first record has shown what kind of file it is. */
    struct session session; /* As of `consumed`. */
};

struct decoder {
    struct parcel parcel; /* Set its claim before decoding, to bound it. */
    GString *records;     /* These two are the parcel's next chunk. */
    GString *notes;
    struct parsed *parsed; /* Optional: of the text that is being fed. */
    struct otlp_sink otlp_sink;
    struct event_reader reader;
    struct json_parser *spare_json;
    struct near_misses near_misses;
    struct stage_tools tools;
    struct prices *prices; /* Borrowed from the pricer in `tools`. */
    struct otlp *otlp;
};

struct decoder *decoder_new(struct prices *prices, GTimeZone *zone, struct otlp *otlp,
                            struct transforms *transforms);
void decoder_free(struct decoder *decoder);

/* About how much memory it keeps between uses. */
size_t decoder_size(const struct decoder *decoder);

/* Hands over all that it has decoded, and starts afresh. */
struct parcel decoder_take(struct decoder *decoder);

/* Decodes the whole events in `text`, which has a NUL after its end, and returns
 * how many bytes it is done with. Pass the rest again, with more behind it. */
size_t decoder_feed(struct decoder *decoder, struct source *source, sb_str text, bool is_last);

/* Decodes lines out of turn, with a fresh source that has no `refused`. True if
 * they were whole, good events, and left that source at rest. It does nothing
 * that cannot be taken back by dropping the parcel. */
bool decoder_try(struct decoder *decoder, struct source *trial, sb_str text);

bool source_is_at_rest(const struct source *source);

/* For a `refused` of the daemon: logs it, less and less often. Any thread may call it. */
void source_log_refusal(const char *origin, uint64_t line, struct refusal refusal);

/* Decodes one export request, as otlp_read_protobuf() does. `otlp_sink` says how it went. */
const char *decoder_read_otlp(struct decoder *decoder, enum otlp_signal signal,
                              enum otlp_encoding encoding, sb_str body);

#endif
