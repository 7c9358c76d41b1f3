#include "input/decoder.h"

#include "base/lock.h"
#include "base/log.h"
#include "input/feed.h"
#include "stage/stages.h"

#include <inttypes.h>
#include <signalbus/text.h>

enum {
    CHUNK_SIZE = 192 << 10 /* So much stays in the processor's cache, and makes one batch. */
};

static void end_chunk(struct decoder *decoder)
{
    parcel_add(&decoder->parcel, sb_text_view(decoder->records), sb_text_view(decoder->notes));
    g_string_truncate(decoder->records, 0);
    g_string_truncate(decoder->notes, 0);
}

void decoder_add_event(struct event *event, void *data)
{
    struct decoder *decoder = data;
    uint32_t kind = event->base.kind;
    /* The start of a call stays with its end, since both go if that is a copy. */
    bool is_start = kind == SB_KIND_MODEL_CALL_STARTED || kind == SB_KIND_TOOL_CALL_STARTED;

    stages_prepare(&decoder->tools, event, decoder->records, decoder->notes);
    if (decoder->records->len + decoder->notes->len >= (is_start ? 2 * CHUNK_SIZE : CHUNK_SIZE))
        end_chunk(decoder);
}

static struct otlp_sink new_otlp_sink(struct decoder *decoder)
{
    return (struct otlp_sink){decoder_add_event, decoder,
                              .transformer = decoder->tools.transformer};
}

static sb_str provider_from_transforms(const sb_event *call, void *transformer)
{
    return transformer_provider(transformer, call);
}

struct decoder *decoder_new(struct prices *prices, GTimeZone *zone, struct otlp *otlp,
                            struct transforms *transforms)
{
    struct decoder *decoder = g_new(struct decoder, 1);

    *decoder = (struct decoder){
        .records = g_string_new(NULL),
        .notes = g_string_new(NULL),
        .spare_json = json_parser_new(),
        .tools.pricer = pricer_new(prices),
        .tools.transformer = transformer_new(transforms),
        .prices = prices,
        .otlp = otlp,
    };
    decoder->otlp_sink = new_otlp_sink(decoder);
    event_reader_init(&decoder->reader, g_time_zone_ref(zone));
    if (transformer_sets_provider(decoder->tools.transformer)) {
        decoder->reader.later_provider = provider_from_transforms;
        decoder->reader.data = decoder->tools.transformer;
    }
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_time_zone_unref(decoder->reader.zone);
    event_reader_clear(&decoder->reader);
    json_parser_free(decoder->spare_json);
    pricer_free(decoder->tools.pricer);
    transformer_free(decoder->tools.transformer);
    parcel_clear(&decoder->parcel);
    g_string_free(decoder->records, true);
    g_string_free(decoder->notes, true);
    g_free(decoder);
}

size_t decoder_size(const struct decoder *decoder)
{
    return decoder->records->allocated_len + json_parser_size(decoder->reader.json) +
           json_parser_size(decoder->spare_json) + transformer_size(decoder->tools.transformer);
}

struct parcel decoder_take(struct decoder *decoder)
{
    end_chunk(decoder);
    struct parcel parcel = decoder->parcel;

    parcel.otlp = decoder->otlp_sink.counts;
    parcel.transformed = transformer_take_counts(decoder->tools.transformer);
    if (!parcel.first)
        g_clear_pointer(&parcel.transformed, transform_counts_free);
    if (!parcel.is_cut_short)
        claim_resize(&parcel.claim, parcel.size);
    decoder->parcel = (struct parcel){0};
    decoder->otlp_sink = new_otlp_sink(decoder);
    return parcel;
}

/* Running out of memory is no fault of the text, which may be sent again. */
const struct json *decoder_parse(struct decoder *decoder, sb_str text, const char **cause)
{
    const struct json *root = json_parse(decoder->reader.json, text, cause);

    if (!root && *cause == JSON_NO_MEMORY)
        decoder->parcel.is_cut_short = true;
    return root;
}

const struct json *decoder_peek(struct decoder *decoder, sb_str text)
{
    const char *cause;

    if (text.len == 0 || text.len > EVENT_MAX_BYTES)
        return NULL;
    return json_parse(decoder->spare_json, text, &cause);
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
    const struct json *root = decoder_parse(decoder, body, &cause);
    return root ? otlp_read_json(decoder->otlp, decoder->reader.json, root, sink) : cause;
}

bool source_is_at_rest(const struct source *source)
{
    const struct framer *framer = &source->framer;

    return !source->unreadable && !framer->in_array && !framer->scanning && !framer->mid_line &&
           framer->indent == 0 && !source->session.format && !source->session.is_expected;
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
