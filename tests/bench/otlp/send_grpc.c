#include "base/io.h"
#include "sender.h"

#include <err.h>
#include <nghttp2/nghttp2.h>
#include <signalbus/text.h>
#include <unistd.h>

#define METHOD "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

enum {
    PREFIX_SIZE = 5
};

struct call {
    char prefix[PREFIX_SIZE];
    sb_str parts[2]; /* What is left of the prefix and of the message. */
    bool has_succeeded;
    bool has_ended;
};

static ssize_t give_data(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *unused)
{
    struct call *call = source->ptr;
    size_t given = 0;

    for (sb_str *part = call->parts; part < call->parts + 2; part++) {
        size_t len = MIN(part->len, room - given);

        memcpy(out + given, part->ptr, len);
        *part = (sb_str){part->ptr + len, part->len - len};
        given += len;
    }
    if (call->parts[1].len == 0)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)given;
}

static int take_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                       size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                       void *unused)
{
    struct call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);

    if (g_str_equal(name, "grpc-status"))
        call->has_succeeded = g_str_equal(value, "0");
    return 0;
}

static int end_stream(nghttp2_session *session, int32_t stream, uint32_t code, void *unused)
{
    ((struct call *)nghttp2_session_get_stream_user_data(session, stream))->has_ended = true;
    return 0;
}

static nghttp2_session *new_session(void)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *session;

    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, end_stream);
    nghttp2_session_client_new(&session, callbacks, NULL);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, NULL, 0);
    return session;
}

static void exchange(const struct sender *sender, size_t expected_size)
{
    g_autoptr(GString) out = g_string_sized_new(expected_size);
    const uint8_t *bytes;
    uint8_t reply[4096];

    for (ssize_t len; (len = nghttp2_session_mem_send(sender->session, &bytes)) > 0;)
        sb_text_add(out, bytes, (size_t)len);
    if (!io_write(sender->fd, out->str, out->len))
        err(1, "write");
    ssize_t got = read(sender->fd, reply, sizeof reply);
    if (got <= 0 || nghttp2_session_mem_recv(sender->session, reply, (size_t)got) < 0)
        errx(1, "no reply");
}

#define HEADER(name, value)                                                                        \
    ((nghttp2_nv){(uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value)})

void send_grpc(struct sender *sender, sb_str body)
{
    struct call call = {{(char)sender->is_zipped}, {{call.prefix, PREFIX_SIZE}, body}};
    const nghttp2_nv headers[] = {
        HEADER(":method", "POST"),
        HEADER(":scheme", "http"),
        HEADER(":path", METHOD),
        HEADER(":authority", "127.0.0.1"),
        HEADER("content-type", sender->type),
        HEADER("te", "trailers"),
        HEADER("grpc-encoding", sender->is_zipped ? "gzip" : "identity"),
    };

    memcpy(call.prefix + 1, &(uint32_t){GUINT32_TO_BE((uint32_t)body.len)}, sizeof(uint32_t));
    if (!sender->session)
        sender->session = new_session();
    nghttp2_submit_request(sender->session, NULL, headers, G_N_ELEMENTS(headers),
                           &(nghttp2_data_provider){{.ptr = &call}, give_data}, &call);
    while (!call.has_ended)
        exchange(sender, call.parts[1].len);
    if (!call.has_succeeded)
        errx(1, "the call failed");
}
