#include "input/container.h"

#include "common/timestamp.h"
#include "event/aliases.h"

#include <signalbus/text.h>

enum {
    STREAMS = 2,
    LONGEST_TIME = 40,
    MOST_HELD = 2 * EVENT_MAX_BYTES /* Escapes make the parts longer than their event. */
};

struct container_line {
    sb_str text;
    int64_t ns;
    unsigned stream; /* 0 for stdout, 1 for stderr. */
    bool is_part;
};

static bool read_cri(const struct feed *feed, sb_str line, struct container_line *read)
{
    const size_t stream_len = strlen(" stdout ");
    const char *end = line.ptr + line.len;
    const char *stream = memchr(line.ptr, ' ', MIN(line.len, LONGEST_TIME));

    if (!stream || (size_t)(end - stream) <= stream_len)
        return false;
    const char *tag = stream + stream_len;
    const char *space = memchr(tag, ' ', (size_t)(end - tag));
    const char *text = space ? space + 1 : end;
    read->stream = memcmp(stream, " stderr ", stream_len) == 0;
    read->is_part = *tag == 'P';
    read->text = (sb_str){text, (size_t)(end - text - (text < end && end[-1] == '\r'))};
    return (read->stream || memcmp(stream, " stdout ", stream_len) == 0) &&
           (*tag == 'P' || *tag == 'F') && (tag + 1 == end || strchr(" :\r", tag[1])) &&
           timestamp_parse((sb_str){line.ptr, (size_t)(stream - line.ptr)},
                           feed->decoder->reader.zone, &read->ns);
}

bool container_is_cri(const struct feed *feed, sb_str line)
{
    return feed->depth == 0 && !feed->source->framer.in_array &&
           read_cri(feed, line, &(struct container_line){0});
}

static bool has_docker_keys(struct json_parser *parser, const struct json *record)
{
    const struct json *log = json_member(parser, record, "log");

    return log && json_is_string(log) && json_member(parser, record, "stream");
}

bool container_is_docker(const struct feed *feed, const struct json *record)
{
    const char *after = record->text + record->len;
    bool is_whole_line = record->text == feed->text.at &&
                         !memchr(record->text, '\n', record->len) &&
                         (after == feed->text.end || *after == '\n' || *after == '\r');

    return feed->depth == 0 && !feed->source->framer.in_array && is_whole_line &&
           has_docker_keys(feed->decoder->reader.json, record);
}

static bool read_docker(const struct feed *feed, sb_str line, struct container_line *read)
{
    struct event_reader *reader = &feed->decoder->reader;
    const char *cause;
    const struct json *record = decoder_parse(feed->decoder, line, &cause);

    if (!has_docker_keys(reader->json, record))
        return false;
    sb_str stream = json_text(reader->json, json_member(reader->json, record, "stream"));
    read->stream = sb_str_equal(stream, sb_str_of("stderr"));
    read->text = json_text(reader->json, json_member(reader->json, record, "log"));
    read->ns = aliases_time_of(reader, record);
    read->is_part = read->text.len > 0 && read->text.ptr[read->text.len - 1] != '\n';
    return true;
}

/* Log shippers keep Docker's keys and drop the newline. */
static bool is_whole_object(const struct feed *feed, sb_str text)
{
    return *text.ptr == '{' && text.ptr[text.len - 1] == '}' && decoder_peek(feed->decoder, text);
}

/* Keeps a bit in `open` for each stream whose line has not ended. False if it is no such line. */
static bool read_line(const struct feed *feed, sb_str line, struct container_line *read,
                      unsigned *open)
{
    bool is_docker = *line.ptr == '{';

    if (!(is_docker ? read_docker(feed, line, read) : read_cri(feed, line, read)))
        return false;
    unsigned bit = 1U << read->stream;
    if (is_docker && read->is_part && !(*open & bit) && is_whole_object(feed, read->text))
        read->is_part = false;
    *open = read->is_part ? *open | bit : *open & ~bit;
    return true;
}

static sb_str line_at(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));

    return (sb_str){at, (size_t)((newline ? newline : end) - at)};
}

/* The end of the first line that leaves no stream open; NULL if that takes more text. */
static const char *find_end(const struct feed *feed)
{
    struct framer *framer = &feed->source->framer;
    const struct stretch *text = &feed->text;
    struct container_line read;

    for (;;) {
        const char *at = text->at + framer->parts_scanned;
        sb_str line = line_at(at, text->end);
        const char *end = at + line.len;
        bool is_first = at == text->at;

        if (!is_first && end - text->at > MOST_HELD)
            return at - 1;
        if (end == text->end && !text->is_last)
            return NULL;
        if (!read_line(feed, line, &read, &framer->open_streams))
            return is_first ? end : at - 1;
        if (!framer->open_streams || end == text->end)
            return end;
        framer->parts_scanned += line.len + 1;
    }
}

/* What the program wrote to one stream, from the first part on. */
struct joined {
    GString *text;
    uint64_t offset;
    int64_t ns;
};

static void decode_joined(const struct feed *feed, struct joined *joined)
{
    if (!joined->text)
        return;
    feed_inner(feed, sb_text_view(joined->text), joined->offset, joined->ns);
    g_string_free(g_steal_pointer(&joined->text), true);
}

static void decode_lines(const struct feed *feed, const char *end)
{
    struct framer *framer = &feed->source->framer;
    struct joined streams[STREAMS] = {0};
    struct container_line read;
    unsigned open = 0;

    for (const char *at = feed->text.at; at < end; at++) {
        sb_str line = line_at(at, end);

        framer->lines += at > feed->text.at;
        if (read_line(feed, line, &read, &open)) {
            struct joined *joined = &streams[read.stream];
            /* The streams overlap in the file, and no two events may share an offset. */
            uint64_t offset =
                (feed_offset(feed) + (size_t)(at - feed->text.at)) | (uint64_t)read.stream << 63;

            if (!joined->text)
                *joined = (struct joined){g_string_new(NULL), offset, read.ns};
            sb_text_add(joined->text, read.text.ptr, read.text.len);
            if (!read.is_part)
                decode_joined(feed, joined);
        } else {
            feed_refuse(feed, NULL, "there is text after the line of the container's log");
        }
        at += line.len;
    }
    for (size_t i = 0; i < STREAMS; i++)
        decode_joined(feed, &streams[i]);
}

bool container_feed(struct feed *feed)
{
    struct framer *framer = &feed->source->framer;
    const char *end = find_end(feed);

    /* The first line is framed again when more text has come. */
    framer->scanning = framer->spans_lines = false;
    if (!end)
        return false;
    decode_lines(feed, end);
    *framer = (struct framer){.lines = framer->lines, .mid_line = true};
    feed->text.at = end;
    return true;
}

/* Spares the parsing of lines that are plainly no container's. */
static bool may_be_part(sb_str line)
{
    return line.len > 0 && (*line.ptr != '{' || g_str_has_prefix(line.ptr, "{\"log\""));
}

size_t container_whole_part(sb_str lines)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    struct decoder decoder = {.spare_json = json_parser_new()};
    const struct feed feed = {&decoder};
    const char *end = lines.ptr + lines.len;
    const char *whole = lines.ptr;
    struct container_line read;
    unsigned open = 0;

    event_reader_init(&decoder.reader, utc);
    for (const char *at = lines.ptr; at < end;) {
        sb_str line = line_at(at, end);

        if (!may_be_part(line) || !read_line(&feed, line, &read, &open))
            open = 0;
        at = MIN(at + line.len + 1, end);
        if (!open)
            whole = at;
    }
    event_reader_clear(&decoder.reader);
    json_parser_free(decoder.spare_json);
    return (size_t)(whole - lines.ptr);
}
