/* Reads OTLP's protobuf encoding. It enters only the messages that it needs,
 * none of them recursively, so a deeply nested value costs nothing. */
#include "common/wire.h"
#include "otlp/request.h"

/* Traces and logs number their outer messages alike. */
enum {
    REQUEST_RESOURCE_GROUP = WIRE_BYTES(1),
    GROUP_HEAD = WIRE_BYTES(1),   /* The resource, or the scope. */
    GROUP_MEMBER = WIRE_BYTES(2), /* A scope's group, or a span or log record. */
    RESOURCE_ATTRIBUTE = WIRE_BYTES(1),
    SCOPE_NAME = WIRE_BYTES(1),

    PAIR_KEY = WIRE_BYTES(1),
    PAIR_VALUE = WIRE_BYTES(2),
    VALUE_STRING = WIRE_BYTES(1),
    VALUE_BOOL = WIRE_VARINT(2),
    VALUE_INT = WIRE_VARINT(3),
    VALUE_DOUBLE = WIRE_FIXED64(4),
    VALUE_ARRAY = WIRE_BYTES(5),
    ARRAY_ELEMENT = WIRE_BYTES(1),

    SPAN_TRACE_ID = WIRE_BYTES(1),
    SPAN_ID = WIRE_BYTES(2),
    SPAN_PARENT_ID = WIRE_BYTES(4),
    SPAN_NAME = WIRE_BYTES(5),
    SPAN_START = WIRE_FIXED64(7),
    SPAN_END = WIRE_FIXED64(8),
    SPAN_ATTRIBUTE = WIRE_BYTES(9),
    SPAN_EVENT = WIRE_BYTES(11),
    SPAN_STATUS = WIRE_BYTES(15),
    EVENT_ATTRIBUTE = WIRE_BYTES(3),
    STATUS_CODE = WIRE_VARINT(3),

    LOG_TIME = WIRE_FIXED64(1),
    LOG_BODY = WIRE_BYTES(5),
    LOG_ATTRIBUTE = WIRE_BYTES(6),
    LOG_TRACE_ID = WIRE_BYTES(9),
    LOG_SPAN_ID = WIRE_BYTES(10),
    LOG_OBSERVED_TIME = WIRE_FIXED64(11),
    LOG_EVENT_NAME = WIRE_BYTES(12),
};

struct pair {
    sb_str key;
    sb_str value;
};

WIRE_INLINE struct pair read_pair(struct wire wire)
{
    struct pair pair = {0};

    /* Nearly every pair is a short key and then a short value. */
    if (wire_take_short(&wire, PAIR_KEY))
        pair.key = wire.bytes;
    if (wire_take_short(&wire, PAIR_VALUE))
        pair.value = wire.bytes;
    while (wire_next(&wire)) {
        if (wire.tag == PAIR_KEY)
            pair.key = wire.bytes;
        else if (wire.tag == PAIR_VALUE)
            pair.value = wire.bytes;
    }
    return pair;
}

/* If the value is an array, returns that instead. */
WIRE_INLINE sb_str read_scalar(struct wire wire, struct any *value)
{
    sb_str array = {0};

    if (wire_take_short(&wire, VALUE_STRING))
        *value = (struct any){ANY_TEXT, .text = wire.bytes};
    while (wire_next(&wire)) {
        if (wire.tag == VALUE_STRING)
            *value = (struct any){ANY_TEXT, .text = wire.bytes};
        else if (wire.tag == VALUE_INT || wire.tag == VALUE_BOOL)
            *value = (struct any){ANY_INT, .integer = (int64_t)wire.number};
        else if (wire.tag == VALUE_DOUBLE) /* The union turns the bits into a double. */
            *value = (struct any){ANY_DOUBLE, .integer = (int64_t)wire.number};
        else if (wire.tag == VALUE_ARRAY)
            array = wire.bytes;
    }
    return array;
}

static void read_first_element(struct wire array, struct any *value)
{
    if (wire_find(&array, ARRAY_ELEMENT))
        read_scalar(wire_enter(&array), value);
}

WIRE_INLINE void read_value(sb_str bytes, const char **cause, struct any *value)
{
    value->kind = ANY_NONE;
    sb_str array = read_scalar(wire_open(bytes, cause), value);

    if (array.ptr)
        read_first_element(wire_open(array, cause), value);
}

static void read_attribute(struct item *item, sb_str bytes, const char **cause)
{
    struct pair pair = read_pair(wire_open(bytes, cause));
    unsigned rank = item_rank(item, pair.key);
    struct any value;

    if (rank) {
        read_value(pair.value, cause, &value);
        item_add(item, rank, pair.key, &value);
    }
}

static void read_event(struct item *item, struct wire wire)
{
    while (wire_find(&wire, EVENT_ATTRIBUTE)) {
        struct pair pair = read_pair(wire_enter(&wire));
        struct any value;

        read_value(pair.value, wire.cause, &value);
        item_add_from_event(item, pair.key, &value);
    }
}

static void read_status(struct item *item, struct wire wire)
{
    while (wire_find(&wire, STATUS_CODE))
        item->status = wire.number;
}

static void read_span(struct item *item, struct wire wire)
{
    struct ids *ids = &item->ids;

    while (wire_next(&wire)) {
        if (wire.tag == SPAN_ATTRIBUTE)
            read_attribute(item, wire.bytes, wire.cause);
        else if (wire.tag == SPAN_TRACE_ID)
            item_set_id(item, ids->trace, sizeof ids->trace, wire.bytes);
        else if (wire.tag == SPAN_ID)
            item_set_id(item, ids->span, sizeof ids->span, wire.bytes);
        else if (wire.tag == SPAN_PARENT_ID)
            item_set_id(item, ids->parent, sizeof ids->parent, wire.bytes);
        else if (wire.tag == SPAN_NAME)
            item->name = wire.bytes;
        else if (wire.tag == SPAN_START)
            item->start_ns = wire.number;
        else if (wire.tag == SPAN_END)
            item->end_ns = wire.number;
        else if (wire.tag == SPAN_EVENT)
            read_event(item, wire_enter(&wire));
        else if (wire.tag == SPAN_STATUS)
            read_status(item, wire_enter(&wire));
    }
}

static sb_str read_text(struct wire value)
{
    return wire_find(&value, VALUE_STRING) ? value.bytes : (sb_str){0};
}

static void read_log_record(struct item *item, struct wire wire)
{
    struct ids *ids = &item->ids;

    while (wire_next(&wire)) {
        if (wire.tag == LOG_ATTRIBUTE)
            read_attribute(item, wire.bytes, wire.cause);
        else if (wire.tag == LOG_TRACE_ID)
            item_set_id(item, ids->trace, sizeof ids->trace, wire.bytes);
        else if (wire.tag == LOG_SPAN_ID)
            item_set_id(item, ids->span, sizeof ids->span, wire.bytes);
        else if (wire.tag == LOG_TIME)
            item->end_ns = wire.number;
        else if (wire.tag == LOG_OBSERVED_TIME)
            item->observed_ns = wire.number;
        else if (wire.tag == LOG_BODY)
            item->body = read_text(wire_enter(&wire));
        else if (wire.tag == LOG_EVENT_NAME)
            item_set_event_name(item, wire.bytes);
    }
}

static sb_str read_scope_name(struct wire group)
{
    sb_str name = {0};

    while (wire_find(&group, GROUP_HEAD)) {
        for (struct wire scope = wire_enter(&group); wire_find(&scope, SCOPE_NAME);)
            name = scope.bytes;
    }
    return name;
}

static void read_scope_group(struct otlp_request *request, bool is_log, struct wire group)
{
    struct item item;

    request_start_scope(request, read_scope_name(group));
    while (wire_find(&group, GROUP_MEMBER)) {
        item_init(&item, is_log, request->scope, request->options);
        if (is_log)
            read_log_record(&item, wire_enter(&group));
        else
            read_span(&item, wire_enter(&group));
        request_add(request, &item);
    }
}

static void read_resource(struct otlp_request *request, struct wire resource)
{
    while (wire_find(&resource, RESOURCE_ATTRIBUTE)) {
        struct pair pair = read_pair(wire_enter(&resource));
        struct any value;

        read_value(pair.value, resource.cause, &value);
        request_describe_resource(request, pair.key, &value);
    }
}

/* Fields may come in any order, so a group is walked twice: first for its head. */
static void read_resource_group(struct otlp_request *request, bool is_log, struct wire group)
{
    request_start_resource(request);
    for (struct wire head = group; wire_find(&head, GROUP_HEAD);)
        read_resource(request, wire_enter(&head));
    while (wire_find(&group, GROUP_MEMBER))
        read_scope_group(request, is_log, wire_enter(&group));
}

void request_read_protobuf(struct otlp_request *request, enum otlp_signal signal, sb_str body)
{
    struct wire wire = wire_open(body, &request->cause);

    while (wire_find(&wire, REQUEST_RESOURCE_GROUP)) {
        if (signal != OTLP_METRICS)
            read_resource_group(request, signal == OTLP_LOGS, wire_enter(&wire));
    }
}
