#include "input/decoder.h"

#include "common/clock.h"
#include "event/record.h"

#define TOO_LARGE "the event is larger than the limit of 8 MiB"

static void add_from_otlp(struct event *event, void *decoder)
{
    decoder_add(decoder, event);
}

struct decoder *decoder_new(struct prices *prices, GTimeZone *zone, struct otlp *otlp)
{
    struct decoder *decoder = g_new(struct decoder, 1);

    *decoder = (struct decoder){
        .records = g_string_new(NULL),
        .otlp_sink = {add_from_otlp, decoder},
        .prices = prices,
        .pricer = pricer_new(prices),
        .otlp = otlp,
    };
    event_reader_init(&decoder->reader, g_time_zone_ref(zone));
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_time_zone_unref(decoder->reader.zone);
    event_reader_clear(&decoder->reader);
    pricer_free(decoder->pricer);
    g_string_free(decoder->records, true);
    g_free(decoder);
}

void decoder_add(struct decoder *decoder, struct event *event)
{
    uint32_t kind = event->base.kind;

    if (!(event->base.flags & SB_EVENT_TS_GIVEN))
        event->base.ts_ns = decoder->arrival_ns;
    if (kind == SB_KIND_MODEL_CALL_COMPLETE || kind == SB_KIND_AGENT_RUN_COMPLETE)
        pricer_apply(decoder->pricer, event);
    event_key_from_id(event);
    record_append(decoder->records, event);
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
        decoder_add(decoder, &event);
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
    return json_parse(decoder->reader.json, (sb_str){start, (size_t)(end - start)}, cause);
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

size_t decoder_feed(struct decoder *decoder, struct source *source, sb_str text, bool is_last)
{
    struct stretch rest = {text.ptr, text.ptr + text.len, is_last};
    const char *foreign = source->consumed == 0 ? foreign_format(text) : NULL;

    if (foreign)
        refuse(source, NULL, foreign);
    source->unreadable |= foreign != NULL;
    if (source->unreadable)
        rest.at = rest.end;

    decoder->arrival_ns = clock_wall_ns();
    while ((source->refused || !source->refusals) && framer_seek(&source->framer, &rest) &&
           decode_next(decoder, source, &rest, source->consumed + (size_t)(rest.at - text.ptr)))
        ;
    if (is_last && source->framer.in_array)
        refuse(source, NULL, "the array of events is not closed");
    source->consumed += (size_t)(rest.at - text.ptr);
    return (size_t)(rest.at - text.ptr);
}

bool source_is_at_rest(const struct source *source)
{
    const struct framer *framer = &source->framer;

    return !source->unreadable && !framer->in_array && !framer->scanning && !framer->mid_line &&
           framer->indent == 0;
}

bool decoder_try(struct decoder *decoder, struct source *trial, sb_str text)
{
    return decoder_feed(decoder, trial, text, false) == text.len && trial->refusals == 0 &&
           source_is_at_rest(trial);
}
