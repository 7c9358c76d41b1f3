/* The bodies of replies, in either encoding. */
#include "otlp/otlp.h"
#include "otlp/wire.h"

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

static void write_partial_json(GString *out, enum otlp_signal signal, const struct otlp_sink *sink)
{
    g_string_append_printf(out, "{\"partialSuccess\":{\"rejected%s\":\"%" G_GUINT64_FORMAT "\",",
                           signal == OTLP_LOGS ? "LogRecords" : "Spans", sink->counts.rejected);
    sb_text_puts(out, "\"errorMessage\":");
    sb_text_quote(out, sb_str_of(sink->rejection));
    sb_text_puts(out, "}}");
}

void otlp_write_response(GString *out, enum otlp_signal signal, enum otlp_encoding encoding,
                         const struct otlp_sink *sink)
{
    if (sink->counts.rejected == 0)
        sb_text_puts(out, encoding == OTLP_JSON ? "{}" : "");
    else if (encoding == OTLP_JSON)
        write_partial_json(out, signal, sink);
    else
        write_partial_protobuf(out, sink);
}

void otlp_write_status(GString *out, enum otlp_encoding encoding, const char *message)
{
    if (encoding == OTLP_PROTOBUF) {
        put_bytes(out, STATUS_MESSAGE, sb_str_of(message));
        return;
    }
    sb_text_puts(out, "{\"message\":");
    sb_text_quote(out, sb_str_of(message));
    sb_text_puts(out, "}");
}
