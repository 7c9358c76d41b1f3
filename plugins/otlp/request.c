#include "request.h"

#include "proto.h"

enum {
    REQUEST_RESOURCE_SPANS = WIRE_BYTES(1),
    RESOURCE_SPANS_RESOURCE = WIRE_BYTES(1),
    RESOURCE_SPANS_SCOPE_SPANS = WIRE_BYTES(2),
    RESOURCE_ATTRIBUTE = WIRE_BYTES(1),
    SCOPE_SPANS_SCOPE = WIRE_BYTES(1),
    SCOPE_SPANS_SPAN = WIRE_BYTES(2),
    SCOPE_NAME = WIRE_BYTES(1),
    RESPONSE_PARTIAL_SUCCESS = WIRE_BYTES(1),
    PARTIAL_SUCCESS_REJECTED = WIRE_VARINT(1),
};

static int by_service(const void *first, const void *second)
{
    sb_str a = spooled_service(*(struct spooled *const *)first);
    sb_str b = spooled_service(*(struct spooled *const *)second);

    if (a.len != b.len)
        return a.len < b.len ? -1 : 1;
    return memcmp(a.ptr, b.ptr, a.len);
}

static void write_service(GString *out, void *const *spans, guint count)
{
    static const char scope[] = "signalbus";
    sb_str service = spooled_service(spans[0]);
    g_autoptr(GString) resource = g_string_new(NULL);
    size_t scope_spans_len = proto_size(proto_size(strlen(scope)));

    proto_text_attribute(resource, RESOURCE_ATTRIBUTE, sb_str_of("service.name"),
                         service.len > 0 ? service : sb_str_of("unknown_service"));
    for (guint i = 0; i < count; i++)
        scope_spans_len += proto_size(spooled_span(spans[i]).len);

    proto_varint(out, REQUEST_RESOURCE_SPANS,
                 proto_size(resource->len) + proto_size(scope_spans_len));
    proto_bytes(out, RESOURCE_SPANS_RESOURCE, resource->str, resource->len);
    proto_varint(out, RESOURCE_SPANS_SCOPE_SPANS, scope_spans_len);
    proto_varint(out, SCOPE_SPANS_SCOPE, proto_size(strlen(scope)));
    proto_bytes(out, SCOPE_NAME, scope, strlen(scope));
    for (guint i = 0; i < count; i++)
        proto_bytes(out, SCOPE_SPANS_SPAN, spooled_span(spans[i]).ptr, spooled_span(spans[i]).len);
}

void request_write(GString *out, GPtrArray *spans)
{
    guint first = 0;

    g_ptr_array_sort(spans, by_service); /* GLib's sort is stable. */
    for (guint next = 1; next <= spans->len; next++) {
        if (next < spans->len && by_service(&spans->pdata[first], &spans->pdata[next]) == 0)
            continue;
        write_service(out, &spans->pdata[first], next - first);
        first = next;
    }
}

uint64_t request_count_rejected(sb_str response)
{
    const char *cause = NULL;
    struct wire wire = wire_open(response, &cause);

    if (!wire_find(&wire, RESPONSE_PARTIAL_SUCCESS))
        return 0;
    struct wire partial = wire_enter(&wire);
    return wire_find(&partial, PARTIAL_SUCCESS_REJECTED) ? partial.number : 0;
}
