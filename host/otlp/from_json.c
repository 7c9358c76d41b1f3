/* Reads OTLP's JSON encoding. As the protocol asks, unknown members are passed
 * over, null stands for a default, and a 64-bit number may come as a string. */
#include "common/decimal.h"
#include "otlp/request.h"
#include "otlp/text.h"

struct reader {
    struct otlp_request *request;
    struct json_parser *parser;
};

/* What a signal calls its three levels. */
struct nesting {
    const char *resources;
    const char *scopes;
    const char *items;
    bool is_log;
};

static const struct nesting nestings[] = {
    {"resourceSpans", "scopeSpans", "spans", false},
    {"resourceLogs", "scopeLogs", "logRecords", true},
};

static inline bool is(sb_str name, const char *wanted)
{
    return sb_str_equal(name, sb_str_of(wanted));
}

static inline sb_str text_of(const struct reader *reader, const struct json *value)
{
    if (value && value->kind == JSON_STRING)
        return (sb_str){value->text, value->len};
    return value && json_is_string(value) ? json_text(reader->parser, value) : (sb_str){0};
}

/* Returns an array of objects: `value`, or else an empty one. */
static const struct json *objects_in(const struct reader *reader, const struct json *value)
{
    static const struct json empty = {.kind = JSON_ARRAY, .span = 1};

    if (!value || value->kind == JSON_NULL || reader->request->cause)
        return &empty;
    bool ok = value->kind == JSON_ARRAY;
    JSON_FOR_EACH_ITEM (element, value)
        ok &= element->kind == JSON_OBJECT;
    if (!ok)
        reader->request->cause = "resources, scopes, spans, log records, events and attributes "
                                 "must each be an array of objects";
    return ok ? value : &empty;
}

static const struct json *list_in(const struct reader *reader, const struct json *object,
                                  const char *name)
{
    return objects_in(reader, json_member(reader->parser, object, name));
}

/* If the value is an array, returns that instead. */
static const struct json *read_scalar(const struct reader *reader, const struct json *object,
                                      struct any *value)
{
    if (!object || object->kind != JSON_OBJECT)
        return NULL;
    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = text_of(reader, key);
        sb_str text = json_text(reader->parser, key + 1);

        if (key[1].kind == JSON_NULL)
            continue;
        if (is(name, "arrayValue"))
            return key + 1;
        if (is(name, "boolValue"))
            *value = (struct any){ANY_INT, .integer = json_is_true(key + 1)};
        else if (is(name, "intValue") && decimal_to_int(text, &value->integer))
            value->kind = ANY_INT;
        else if (is(name, "doubleValue") && decimal_to_double(text, &value->real))
            value->kind = ANY_DOUBLE;
        else if (is(name, "stringValue") || is(name, "intValue") || is(name, "doubleValue"))
            *value = (struct any){ANY_TEXT, .text = text};
    }
    return NULL;
}

static struct any read_value(const struct reader *reader, const struct json *object)
{
    struct any value = {ANY_NONE};
    const struct json *array = read_scalar(reader, object, &value);
    const struct json *elements = array ? list_in(reader, array, "values") : NULL;

    if (elements && elements->span > 1)
        read_scalar(reader, elements + 1, &value);
    return value;
}

struct pair {
    sb_str key;
    const struct json *value;
};

static inline struct pair read_pair(const struct reader *reader, const struct json *object)
{
    struct pair pair = {0};

    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = text_of(reader, key);

        if (is(name, "key"))
            pair.key = text_of(reader, key + 1);
        else if (is(name, "value"))
            pair.value = key + 1;
    }
    return pair;
}

static void read_attributes(const struct reader *reader, struct item *item, const struct json *list)
{
    JSON_FOR_EACH_ITEM (attribute, list) {
        struct pair pair = read_pair(reader, attribute);
        unsigned rank = item_rank(item, pair.key);

        if (rank) {
            struct any value = read_value(reader, pair.value);

            item_add(item, rank, pair.key, &value);
        }
    }
}

static void read_events(const struct reader *reader, struct item *item, const struct json *events)
{
    JSON_FOR_EACH_ITEM (event, events) {
        const struct json *attributes = list_in(reader, event, "attributes");

        JSON_FOR_EACH_ITEM (attribute, attributes) {
            struct pair pair = read_pair(reader, attribute);
            struct any value = read_value(reader, pair.value);

            item_add_from_event(item, pair.key, &value);
        }
    }
}

/* 0 for anything but a whole number. */
static uint64_t read_number(const struct reader *reader, const struct json *value)
{
    int64_t number;

    return value && decimal_to_int(json_text(reader->parser, value), &number) && number > 0
               ? (uint64_t)number
               : 0;
}

static uint64_t read_status(const struct reader *reader, const struct json *status)
{
    const struct json *code = json_member(reader->parser, status, "code");

    /* The protocol asks for a number, but protobuf's own printers write the name. */
    return is(text_of(reader, code), "STATUS_CODE_ERROR") ? STATUS_ERROR
                                                          : read_number(reader, code);
}

static void read_id(const struct reader *reader, struct item *item, uint8_t *id, size_t size,
                    const struct json *value)
{
    if (value->kind != JSON_NULL && value->len > 0)
        item->has_bad_id |= !text_to_id(text_of(reader, value), id, size);
}

static void read_span_member(const struct reader *reader, struct item *item, sb_str name,
                             const struct json *value)
{
    if (is(name, "parentSpanId"))
        read_id(reader, item, item->ids.parent, sizeof item->ids.parent, value);
    else if (is(name, "name"))
        item->name = text_of(reader, value);
    else if (is(name, "startTimeUnixNano"))
        item->start_ns = read_number(reader, value);
    else if (is(name, "endTimeUnixNano"))
        item->end_ns = read_number(reader, value);
    else if (is(name, "events"))
        read_events(reader, item, objects_in(reader, value));
    else if (is(name, "status"))
        item->status = read_status(reader, value);
}

static sb_str read_text(const struct reader *reader, const struct json *object)
{
    const struct json *text = json_member(reader->parser, object, "stringValue");

    return text && json_is_string(text) ? text_of(reader, text) : (sb_str){0};
}

static void read_log_member(const struct reader *reader, struct item *item, sb_str name,
                            const struct json *value)
{
    if (is(name, "timeUnixNano"))
        item->end_ns = read_number(reader, value);
    else if (is(name, "observedTimeUnixNano"))
        item->observed_ns = read_number(reader, value);
    else if (is(name, "body"))
        item->body = read_text(reader, value);
    else if (is(name, "eventName"))
        item_set_event_name(item, text_of(reader, value));
}

static void read_item(const struct reader *reader, bool is_log, const struct json *object)
{
    struct item item;

    item_init(&item, is_log, reader->request->scope, reader->request->options);
    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = text_of(reader, key);

        if (is(name, "attributes"))
            read_attributes(reader, &item, objects_in(reader, key + 1));
        else if (is(name, "traceId"))
            read_id(reader, &item, item.ids.trace, sizeof item.ids.trace, key + 1);
        else if (is(name, "spanId"))
            read_id(reader, &item, item.ids.span, sizeof item.ids.span, key + 1);
        else if (is_log)
            read_log_member(reader, &item, name, key + 1);
        else
            read_span_member(reader, &item, name, key + 1);
    }
    if (!reader->request->cause)
        request_add(reader->request, &item);
}

static void read_scope_group(const struct reader *reader, const struct nesting *nesting,
                             const struct json *group)
{
    const struct json *scope = json_member(reader->parser, group, "scope");
    const struct json *items = list_in(reader, group, nesting->items);

    request_start_scope(reader->request,
                        text_of(reader, json_member(reader->parser, scope, "name")));
    JSON_FOR_EACH_ITEM (item, items)
        read_item(reader, nesting->is_log, item);
}

static void read_resource_group(const struct reader *reader, const struct nesting *nesting,
                                const struct json *group)
{
    const struct json *resource = json_member(reader->parser, group, "resource");
    const struct json *attributes = list_in(reader, resource, "attributes");
    const struct json *scopes = list_in(reader, group, nesting->scopes);

    request_start_resource(reader->request);
    JSON_FOR_EACH_ITEM (attribute, attributes) {
        struct pair pair = read_pair(reader, attribute);
        struct any value = read_value(reader, pair.value);

        request_describe_resource(reader->request, pair.key, &value);
    }
    JSON_FOR_EACH_ITEM (scope, scopes)
        read_scope_group(reader, nesting, scope);
}

void request_read_json(struct otlp_request *request, struct json_parser *parser,
                       const struct json *root)
{
    struct reader reader = {request, parser};

    if (root->kind != JSON_OBJECT)
        request->cause = "expected a JSON object";
    for (size_t i = 0; i < G_N_ELEMENTS(nestings); i++) {
        const struct json *groups = list_in(&reader, root, nestings[i].resources);

        JSON_FOR_EACH_ITEM (group, groups)
            read_resource_group(&reader, &nestings[i], group);
    }
}

bool otlp_is_request(struct json_parser *parser, const struct json *root)
{
    return json_member(parser, root, nestings[0].resources) ||
           json_member(parser, root, nestings[1].resources) ||
           json_member(parser, root, "resourceMetrics");
}
