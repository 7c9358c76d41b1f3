#include "input/decoder.h"

#include "base/lock.h"
#include "base/log.h"
#include "stage/stages.h"

#include <inttypes.h>
#include <signalbus/text.h>

#define TOO_LARGE "the event is larger than the limit of 8 MiB"

enum {
    CHUNK_SIZE = 192 << 10 /* So much stays in the processor's cache, and makes one batch. */
};

static void end_chunk(struct decoder *decoder)
{
    parcel_add(&decoder->parcel, sb_text_view(decoder->records), sb_text_view(decoder->notes));
    g_string_truncate(decoder->records, 0);
    g_string_truncate(decoder->notes, 0);
}

static void add_event(struct event *event, void *data)
{
    struct decoder *decoder = data;

    stages_prepare(&decoder->tools, event, decoder->records, decoder->notes);
    if (decoder->records->len + decoder->notes->len >= CHUNK_SIZE)
        end_chunk(decoder);
}

struct decoder *decoder_new(struct prices *prices, GTimeZone *zone, struct otlp *otlp)
{
    struct decoder *decoder = g_new(struct decoder, 1);

    *decoder = (struct decoder){
        .records = g_string_new(NULL),
        .notes = g_string_new(NULL),
        .otlp_sink = {add_event, decoder},
        .tools.pricer = pricer_new(prices),
        .prices = prices,
        .otlp = otlp,
    };
    event_reader_init(&decoder->reader, g_time_zone_ref(zone));
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_time_zone_unref(decoder->reader.zone);
    event_reader_clear(&decoder->reader);
    pricer_free(decoder->tools.pricer);
    parcel_clear(&decoder->parcel);
    g_string_free(decoder->records, true);
    g_string_free(decoder->notes, true);
    g_free(decoder);
}

size_t decoder_size(const struct decoder *decoder)
{
    return decoder->records->allocated_len + json_parser_size(decoder->reader.json);
}

struct parcel decoder_take(struct decoder *decoder)
{
    end_chunk(decoder);
    struct parcel parcel = decoder->parcel;

    parcel.otlp = decoder->otlp_sink.counts;
    if (!parcel.is_cut_short)
        claim_resize(&parcel.claim, parcel.size);
    decoder->parcel = (struct parcel){0};
    decoder->otlp_sink = (struct otlp_sink){add_event, decoder};
    return parcel;
}

/* Running out of memory is no fault of the text, which may be sent again. */
static const struct json *parse_json(struct decoder *decoder, sb_str text, const char **cause)
{
    const struct json *root = json_parse(decoder->reader.json, text, cause);

    if (!root && *cause == JSON_NO_MEMORY)
        decoder->parcel.is_cut_short = true;
    return root;
}

const char *decoder_read_otlp(struct decoder *decoder, enum otlp_signal signal,
                              enum otlp_encoding encoding, sb_str body)
{
    struct otlp_sink *sink = &decoder->otlp_sink;
    const char *cause = NULL;

    decoder->tools.arrival_ns = clock_wall_ns();
    if (encoding == OTLP_PROTOBUF)
        return otlp_read_protobuf(decoder->otlp, signal, body, sink);
    if (signal == OTLP_METRICS || body.len == 0)
        return NULL;
    const struct json *root = parse_json(decoder, body, &cause);
    return root ? otlp_read_json(decoder->otlp, decoder->reader.json, root, sink) : cause;
}

static void refuse(struct source *source, const char *field, const char *cause)
{
    source->refusals++;
    if (source->refused)
        source->refused(source, source->framer.lines + 1, (struct refusal){field, cause});
}

static void read_otlp(struct decoder *decoder, struct source *source, const struct json *root)
{
    struct otlp_sink *sink = &decoder->otlp_sink;

    sink->rejection = NULL;
    const char *cause = otlp_read_json(decoder->otlp, decoder->reader.json, root, sink);
    if (cause || sink->rejection)
        refuse(source, NULL, cause ? cause : sink->rejection);
}

static void read_parsed(struct decoder *decoder, struct source *source, const struct json *root,
                        uint64_t offset)
{
    struct event event;
    struct refusal refusal;

    if (event_read(&decoder->reader, root, &event, &refusal)) {
        if (source->stamp)
            source->stamp(source, &event, (sb_str){root->text, root->len}, offset);
        add_event(&event, decoder);
    } else if (source->refused && otlp_is_request(decoder->reader.json, root)) {
        read_otlp(decoder, source, root);
    } else {
        refuse(source, refusal.field, refusal.cause);
    }
}

static const struct json *parse(struct decoder *decoder, const char *start, const char *end,
                                const char **cause)
{
    *cause = end - start > EVENT_MAX_BYTES    ? TOO_LARGE
             : *start == '#' || *start == '/' ? "expected a JSON object; JSON has no comments"
                                              : "expected a JSON object";
    if (end - start > EVENT_MAX_BYTES || *start != '{')
        return NULL;
    return parse_json(decoder, (sb_str){start, (size_t)(end - start)}, cause);
}

/* Refuses an event as soon as it outgrows the limit, and keeps no more of it. */
static void wait_for_rest(struct source *source, struct stretch *text)
{
    struct framer *framer = &source->framer;

    if (!framer->oversized && framer->scanned <= EVENT_MAX_BYTES)
        return;
    if (!framer->oversized)
        refuse(source, NULL, TOO_LARGE);
    framer_drop(framer, text);
}

/* False if the event has not ended yet. */
static bool decode_next(struct decoder *decoder, struct source *source, struct stretch *text,
                        uint64_t offset)
{
    struct framer *framer = &source->framer;
    const char *cause = NULL;
    const char *end = framer_guess(framer, text);
    const struct json *root = end ? parse(decoder, text->at, end, &cause) : NULL;

    if (!root && !(end = framer_scan(framer, text))) {
        wait_for_rest(source, text);
        return false;
    }
    if (!framer->oversized) {
        if (root || (root = parse(decoder, text->at, end, &cause)))
            read_parsed(decoder, source, root, offset);
        else if (framer->depth > 0 && end - text->at <= EVENT_MAX_BYTES)
            refuse(source, NULL, "the event is cut short, or a quote or bracket is not closed");
        else
            refuse(source, NULL, cause);
    }
    framer_pass(framer, text, end);
    return true;
}

/* One clear message serves better than a refusal for each line of such a file. */
static const char *foreign_format(sb_str start)
{
    if (g_str_has_prefix(start.ptr, "\x1f\x8b"))
        return "it is compressed with gzip; pipe it through zcat";
    if (g_str_has_prefix(start.ptr, "\xff\xfe") || g_str_has_prefix(start.ptr, "\xfe\xff"))
        return "it is UTF-16; save it as UTF-8";
    return NULL;
}

/* A trial ends at its first refusal. */
static bool wants_more(const struct decoder *decoder, const struct source *source)
{
    return (source->refused || !source->refusals) && !decoder->parcel.is_cut_short;
}

size_t decoder_feed(struct decoder *decoder, struct source *source, sb_str text, bool is_last)
{
    struct stretch rest = {text.ptr, text.ptr + text.len, is_last};
    uint64_t refusals = source->refusals;
    const char *foreign = source->consumed == 0 ? foreign_format(text) : NULL;

    if (foreign)
        refuse(source, NULL, foreign);
    source->unreadable |= foreign != NULL;
    if (source->unreadable)
        rest.at = rest.end;

    decoder->tools.arrival_ns = clock_wall_ns();
    while (wants_more(decoder, source) && framer_seek(&source->framer, &rest) &&
           decode_next(decoder, source, &rest, source->consumed + (size_t)(rest.at - text.ptr)))
        ;
    if (is_last && source->framer.in_array)
        refuse(source, NULL, "the array of events is not closed");
    decoder->parcel.refused += source->refusals - refusals;
    source->consumed += (size_t)(rest.at - text.ptr);
    return (size_t)(rest.at - text.ptr);
}

bool source_is_at_rest(const struct source *source)
{
    const struct framer *framer = &source->framer;

    return !source->unreadable && !framer->in_array && !framer->scanning && !framer->mid_line &&
           framer->indent == 0;
}

void source_log_refusal(const char *origin, uint64_t line, struct refusal refusal)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct complaint complaint;
    g_autofree char *reason = refusal_text(refusal);

    LOCKED(&lock);
    log_complain(&complaint, "%s:%" PRIu64 ": event refused: %s", origin, line, reason);
}

bool decoder_try(struct decoder *decoder, struct source *trial, sb_str text)
{
    return decoder_feed(decoder, trial, text, false) == text.len && trial->refusals == 0 &&
           source_is_at_rest(trial);
}
