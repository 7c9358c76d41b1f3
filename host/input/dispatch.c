/* A record is an event, a record of a CLI's session, an OTLP request, or a wrapper of those. */
#include "event/aliases.h"
#include "event/near_miss.h"
#include "input/container.h"
#include "input/feed.h"

enum {
    LINES_AHEAD = 8
};

static void send_event(const struct feed *feed, struct event *event, const struct json *root,
                       int64_t wrapper_ns)
{
    struct source *source = feed->source;

    if (G_UNLIKELY(wrapper_ns) && !(event->base.flags & SB_EVENT_TS_GIVEN)) {
        event->base.ts_ns = wrapper_ns;
        event->base.flags |= SB_EVENT_TS_GIVEN;
    }
    if (source->waiting_end > 0 && feed_offset(feed) < source->waiting_end)
        event->traits |= EVENT_WAS_WAITING;
    if (source->stamp && !(event->traits & EVENT_HAS_KEY))
        source->stamp(source, event, (sb_str){root->text, root->len}, feed_offset(feed));
    source->has_begun = true;
    if (G_UNLIKELY(source->session.is_expected))
        session_note_event(&source->session);
    decoder_add_event(event, feed->decoder);
}

/* A session's events have ids, and so need no stamp. */
static void read_session(const struct feed *feed, const struct json *root,
                         enum session_format format)
{
    struct session *session = &feed->source->session;
    struct session_sink sink = {decoder_add_event, feed->decoder};
    struct refusal refusal;

    if (session->format && session->format != format)
        *session = (struct session){0};
    session->format = format;
    /* A trial ends here, and lacks what the earlier records said, such as the model. */
    if (!feed->source->refused)
        return;
    if (!session_read(session, &feed->decoder->reader, root, sink, &refusal))
        feed_refuse(feed, refusal.field, refusal.cause);
}

/* A session's file may start with records that we have never seen. */
static enum session_format format_ahead(const struct feed *feed, const struct json *root)
{
    const char *end = feed->text.end;
    const char *line = root->text + root->len;

    for (int i = 0; i < LINES_AHEAD && (line = memchr(line, '\n', (size_t)(end - line))); i++) {
        line++;
        sb_str text = {line, (size_t)(strchrnul(line, '\n') - line)};
        const struct json *record = decoder_peek(feed->decoder, text);
        enum session_format format =
            record ? session_format_of(feed->decoder->spare_json, record) : SESSION_NONE;

        if (format || framer_starts_file(*line))
            return format;
    }
    return SESSION_NONE;
}

/* The CLIs write the types of their records in lower case. */
static bool is_named_as_event(sb_str type)
{
    return type.len > 0 && g_ascii_isupper(*type.ptr);
}

static sb_str type_of(struct json_parser *parser, const struct json *root)
{
    const struct json *type = json_member(parser, root, "type");

    return type && json_is_string(type) ? json_text(parser, type) : (sb_str){0};
}

/* The format of the session that this record belongs to, if any. */
static enum session_format find_session(const struct feed *feed, const struct json *root)
{
    struct source *source = feed->source;
    struct json_parser *parser = feed->decoder->reader.json;
    enum session_format format = session_format_of(parser, root);

    if (format || (source->has_begun && !source->session.format))
        return format;
    sb_str type = type_of(parser, root);
    if (!source->session.format) {
        source->has_begun = true;
        return is_named_as_event(type) ? SESSION_NONE : format_ahead(feed, root);
    }
    if (!type.ptr)
        return json_member(parser, root, "$set") ? source->session.format : SESSION_NONE;
    if (is_named_as_event(type) && event_kind_of(type) != SB_KIND_CUSTOM)
        return SESSION_NONE;
    return source->session.format;
}

static void read_otlp(const struct feed *feed, const struct json *root)
{
    struct decoder *decoder = feed->decoder;
    struct otlp_sink *sink = &decoder->otlp_sink;

    if (feed->source->session.is_expected)
        session_note_event(&feed->source->session);
    sink->rejection = NULL;
    const char *cause = otlp_read_json(decoder->otlp, decoder->reader.json, root, sink);
    if (cause || sink->rejection)
        feed_refuse(feed, NULL, cause ? cause : sink->rejection);
}

static const struct json *list_of_events(struct json_parser *parser, const struct json *root)
{
    const struct json *events = json_member(parser, root, "events");

    return events && events->kind == JSON_ARRAY ? events : NULL;
}

/* Log shippers keep a program's line under one of these keys, as text or parsed. */
static sb_str shipped_line(struct json_parser *parser, const struct json *root)
{
    static const char *const keys[] = {"log", "message",     "MESSAGE",
                                       "msg", "textPayload", "jsonPayload"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct json *line = json_member(parser, root, keys[i]);

        if (line && json_is_string(line) && memchr(line->text, '{', line->len))
            return json_text(parser, line);
        if (line && line->kind == JSON_OBJECT && type_of(parser, line).ptr)
            return (sb_str){line->text, line->len};
    }
    return (sb_str){0};
}

static uint64_t count_newlines(const char *at, const char *end)
{
    uint64_t count = 0;

    for (; at < end; at++)
        count += *at == '\n';
    return count;
}

/* False if the record holds no others. */
static bool read_wrapped(const struct feed *feed, const struct json *root, int64_t wrapper_ns)
{
    struct event_reader *reader = &feed->decoder->reader;
    struct framer *framer = &feed->source->framer;
    const struct json *list = list_of_events(reader->json, root);
    sb_str text = list ? (sb_str){list->text, list->len} : shipped_line(reader->json, root);
    uint64_t lines_before = list ? count_newlines(root->text, list->text) : 0;

    if (!text.ptr || feed->depth == FEED_MOST_DEPTH)
        return false;
    int64_t ns = aliases_time_of(reader, root);
    framer->lines += lines_before;
    feed_inner(feed, text, feed_offset(feed), ns ? ns : wrapper_ns);
    framer->lines -= lines_before;
    return true;
}

/* Takes a record that is no good event. */
static bool dispatch_refused(const struct feed *feed, const struct json *root, int64_t wrapper_ns,
                             struct refusal refusal)
{
    const struct session *session = &feed->source->session;
    struct json_parser *parser = feed->decoder->reader.json;
    bool has_type = json_member(parser, root, "type") || json_member(parser, root, "signal_type");

    /* A trial cannot take an export back. */
    if (feed->source->refused && otlp_is_request(parser, root)) {
        read_otlp(feed, root);
    } else if (!has_type && container_is_docker(feed, root)) {
        return false;
    } else if (has_type || !(read_wrapped(feed, root, wrapper_ns) || session->format)) {
        feed_refuse(feed, refusal.field, refusal.cause);
    }
    return true;
}

static void send_custom(const struct feed *feed, struct event *event, const struct json *root,
                        int64_t wrapper_ns)
{
    const struct session *session = &feed->source->session;

    if (session->format || (session->is_expected && !is_named_as_event(event->base.type)))
        return;
    near_miss_check(&feed->decoder->near_misses, feed->decoder->reader.json, root,
                    event->base.type);
    send_event(feed, event, root, wrapper_ns);
}

bool dispatch_record(const struct feed *feed, const struct json *root, int64_t wrapper_ns)
{
    bool is_in_session = feed->source->session.format;
    enum session_format format = is_in_session ? find_session(feed, root) : SESSION_NONE;
    struct event event;
    struct refusal refusal;
    bool is_event = !format && event_read(&feed->decoder->reader, root, &event, &refusal);

    if (is_event && event.base.kind != SB_KIND_CUSTOM)
        send_event(feed, &event, root, wrapper_ns);
    else if (format || (!is_in_session && (format = find_session(feed, root))))
        read_session(feed, root, format);
    else if (is_event)
        send_custom(feed, &event, root, wrapper_ns);
    else
        return dispatch_refused(feed, root, wrapper_ns, refusal);
    return true;
}

bool dispatch_list_head(const struct feed *feed, const struct json *head)
{
    struct json_parser *parser = feed->decoder->reader.json;

    if (session_format_of(parser, head) != SESSION_GEMINI_CLI)
        return list_of_events(parser, head) && !json_member(parser, head, "type");
    read_session(feed, head, SESSION_GEMINI_CLI);
    return json_member(parser, head, "messages") != NULL;
}
