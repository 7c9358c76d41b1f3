/* The bodies of replies, in either encoding. */
#include "common/json_writer.h"
#include "common/wire.h"
#include "otlp/otlp.h"

#include <signalbus/text.h>

enum {
    RESPONSE_PARTIAL_SUCCESS = WIRE_BYTES(1),
    PARTIAL_REJECTED = WIRE_VARINT(1),
    PARTIAL_MESSAGE = WIRE_BYTES(2),
    STATUS_MESSAGE = WIRE_BYTES(2),
};

static void put_varint(GString *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

static void put_bytes(GString *out, uint64_t tag, sb_str bytes)
{
    put_varint(out, tag);
    put_varint(out, bytes.len);
    sb_text_add(out, bytes.ptr, bytes.len);
}

static void write_partial_protobuf(GString *out, const struct otlp_sink *sink)
{
    g_autoptr(GString) partial = g_string_new(NULL);

    put_varint(partial, PARTIAL_REJECTED);
    put_varint(partial, sink->counts.rejected);
    put_bytes(partial, PARTIAL_MESSAGE, sb_str_of(sink->rejection));
    put_bytes(out, RESPONSE_PARTIAL_SUCCESS, sb_text_view(partial));
}

/* OTLP's JSON has 64-bit numbers as strings. */
static void write_response_json(GString *out, enum otlp_signal signal, const struct otlp_sink *sink)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    if (sink->counts.rejected > 0) {
        g_autofree char *count = g_strdup_printf("%" G_GUINT64_FORMAT, sink->counts.rejected);

        json_begin_object(&json, "partialSuccess");
        json_put_string(&json, signal == OTLP_LOGS ? "rejectedLogRecords" : "rejectedSpans", count);
        json_put_string(&json, "errorMessage", sink->rejection);
        json_end_object(&json);
    }
    json_end_object(&json);
}

void otlp_write_response(GString *out, enum otlp_signal signal, enum otlp_encoding encoding,
                         const struct otlp_sink *sink)
{
    if (encoding == OTLP_JSON)
        write_response_json(out, signal, sink);
    else if (sink->counts.rejected > 0)
        write_partial_protobuf(out, sink);
}

void otlp_write_status(GString *out, enum otlp_encoding encoding, const char *message)
{
    if (encoding == OTLP_PROTOBUF) {
        put_bytes(out, STATUS_MESSAGE, sb_str_of(message));
        return;
    }
    struct json_writer json = {out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "message", message);
    json_end_object(&json);
}
