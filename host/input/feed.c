/* Walks a source's text from record to record. */
#include "input/feed.h"

#include "common/clock.h"
#include "input/container.h"
#include "input/decompressor.h"
#include "input/prefix.h"

#include <signalbus/text.h>

#define TOO_LARGE "the event is larger than the limit of 8 MiB"

enum {
    LIST_HEAD_REACH = 4096
};

void feed_refuse(const struct feed *feed, const char *field, const char *cause)
{
    struct source *source = feed->source;

    /* It is one of the other files that lie among the sessions. */
    if (source->session.is_expected && !source->session.format)
        return;
    source->refusals++;
    if (source->refused)
        source->refused(source, source->framer.lines + 1, (struct refusal){field, cause});
}

static const struct json *parse(struct feed *feed, const char *end, const char **cause)
{
    const char *start = feed->text.at;

    *cause = *start == '#' || *start == '/' ? "expected a JSON object; JSON has no comments"
                                            : "expected a JSON object";
    if (end - start > EVENT_MAX_BYTES || *start != '{')
        return NULL;
    struct decoder *decoder = feed->decoder;
    sb_str text = {start, (size_t)(end - start)};
    const struct json *root =
        decoder->parsed && feed->depth == 0 ? parsed_find(decoder->parsed, text) : NULL;
    return root ? json_adopt(decoder->reader.json, root) : decoder_parse(decoder, text, cause);
}

/* An object that cannot be parsed whole may be a list of records, which need not be. */
static bool enter_list(struct feed *feed, size_t len)
{
    const char *start = feed->text.at;
    const char *bracket = memchr(start, '[', MIN(len, LIST_HEAD_REACH));
    const char *cause;

    if (*start != '{' || !bracket || feed->source->framer.in_array)
        return false;
    g_autoptr(GString) head = g_string_new_len(start, bracket - start);
    sb_text_puts(head, "[]}");
    const struct json *root = decoder_parse(feed->decoder, sb_text_view(head), &cause);
    if (!root || !dispatch_list_head(feed, root))
        return false;
    framer_enter_list(&feed->source->framer, &feed->text, bracket);
    return true;
}

/* In a session, so much text is an image, a tool's output or a repeated history. */
static void refuse_too_large(const struct feed *feed)
{
    if (!feed->source->session.format)
        feed_refuse(feed, NULL, TOO_LARGE);
}

/* Refuses an event as soon as it outgrows the limit, and keeps no more of it.
 * True if there is more to decode after all. */
static bool wait_for_rest(struct feed *feed)
{
    struct framer *framer = &feed->source->framer;

    if (!framer->oversized && framer->scanned <= EVENT_MAX_BYTES)
        return false;
    if (!framer->oversized && enter_list(feed, framer->scanned))
        return true;
    if (!framer->oversized)
        refuse_too_large(feed);
    framer_drop(framer, &feed->text);
    return false;
}

static void start_file(struct feed *feed, const char *end)
{
    struct source *source = feed->source;
    g_autofree char *path = g_strndup(feed->text.at + 1, (size_t)(end - feed->text.at - 1));

    if (source->framer.in_array)
        feed_refuse(feed, NULL, "the array of events is not closed");
    session_start(&source->session, path, *feed->text.at == FRAMER_FILE_IN_FOLDER);
    source->has_begun = false;
    source->framer = (struct framer){.lines = source->framer.lines};
    feed->text.at = end + (*end == '\n');
}

static bool read_after_prefix(struct feed *feed, sb_str line)
{
    sb_str json = prefix_skip(line);
    const char *cause;

    if (!json.ptr || feed->source->framer.in_array)
        return false;
    int64_t ns =
        prefix_time((sb_str){line.ptr, (size_t)(json.ptr - line.ptr)}, feed->decoder->reader.zone);
    const struct json *root = decoder_parse(feed->decoder, json, &cause);
    return root && dispatch_record(feed, root, ns ? ns : feed->wrapper_ns);
}

/* Items that are not indented look like new events to the framer. */
static bool ends_before_item(sb_str text)
{
    const char *last = text.ptr + text.len - 1;

    while (last > text.ptr && g_ascii_isspace(*last))
        last--;
    return *last == '[' || *last == ',';
}

/* Takes text that is no JSON object, up to `end`. False if it has to wait for more. */
__attribute__((noinline)) static bool decode_other(struct feed *feed, const char *end,
                                                   const char *cause)
{
    struct framer *framer = &feed->source->framer;
    sb_str text = {feed->text.at, (size_t)(end - feed->text.at)};

    if (text.len > EVENT_MAX_BYTES) {
        if (enter_list(feed, text.len))
            return true;
        refuse_too_large(feed);
    } else if (framer_starts_file(*text.ptr) && feed->depth == 0) {
        start_file(feed, end);
        return true;
    } else if (framer->depth > 0) {
        if (ends_before_item(text) && enter_list(feed, text.len))
            return true;
        feed_refuse(feed, NULL, "the event is cut short, or a quote or bracket is not closed");
    } else if (container_is_cri(feed, text)) {
        return container_feed(feed);
    } else if (!read_after_prefix(feed, text)) {
        feed_refuse(feed, NULL, cause);
    }
    framer_pass(framer, &feed->text, end);
    return true;
}

/* False if the record has not ended yet. */
static bool decode_next(struct feed *feed)
{
    struct framer *framer = &feed->source->framer;
    const char *cause = NULL;
    const char *end = framer_guess(framer, &feed->text);
    const struct json *root = end ? parse(feed, end, &cause) : NULL;

    if (!root && !(end = framer_scan(framer, &feed->text)))
        return wait_for_rest(feed);
    if (!framer->oversized) {
        if (!root && !(root = parse(feed, end, &cause)))
            return decode_other(feed, end, cause);
        if (!dispatch_record(feed, root, feed->wrapper_ns))
            return container_feed(feed);
    }
    framer_pass(framer, &feed->text, end);
    return true;
}

/* A trial ends at its first refusal, or at the first record of a session. */
static bool wants_more(const struct feed *feed)
{
    const struct source *source = feed->source;

    return (source->refused || (!source->refusals && !source->session.format)) &&
           !feed->decoder->parcel.is_cut_short;
}

static void decode_all(struct feed *feed)
{
    struct framer *framer = &feed->source->framer;

    while (wants_more(feed) && framer_seek(framer, &feed->text) && decode_next(feed))
        ;
    if (feed->text.is_last && framer->in_array)
        feed_refuse(feed, NULL, "the array of events is not closed");
}

void feed_inner(const struct feed *feed, sb_str text, uint64_t offset, int64_t wrapper_ns)
{
    struct source *source = feed->source;
    const struct framer outer = source->framer;
    g_autoptr(GString) copy = g_string_new_len(text.ptr, (gssize)text.len);
    struct feed inner = {
        .decoder = feed->decoder,
        .source = source,
        .text = {copy->str, copy->str + copy->len, true},
        .start = copy->str,
        .start_offset = offset,
        .wrapper_ns = wrapper_ns,
        .depth = feed->depth + 1,
    };

    source->framer = (struct framer){.lines = outer.lines};
    decode_all(&inner);
    source->framer = outer;
}

/* One clear message serves better than a refusal for each line of such a file. */
static const char *foreign_format(sb_str start)
{
    if (decompressor_knows(start))
        return "it is compressed; send it with signalbus emit, or with a Content-Encoding header";
    if (g_str_has_prefix(start.ptr, "\xff\xfe") || g_str_has_prefix(start.ptr, "\xfe\xff"))
        return "it is UTF-16; save it as UTF-8";
    return NULL;
}

size_t decoder_feed(struct decoder *decoder, struct source *source, sb_str text, bool is_last)
{
    struct feed feed = {
        decoder, source, {text.ptr, text.ptr + text.len, is_last}, text.ptr, source->consumed};
    uint64_t refusals = source->refusals;
    const char *foreign = source->consumed == 0 ? foreign_format(text) : NULL;

    if (foreign)
        feed_refuse(&feed, NULL, foreign);
    source->unreadable |= foreign != NULL;
    if (source->unreadable)
        feed.text.at = feed.text.end;

    decoder->tools.arrival_ns = clock_wall_ns();
    decode_all(&feed);
    decoder->parcel.refused += source->refusals - refusals;
    source->consumed = feed_offset(&feed);
    return (size_t)(feed.text.at - text.ptr);
}
