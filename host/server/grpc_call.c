#include "server/grpc_call.h"

#include "server/wrong_port.h"

#define TYPE_GRPC "application/grpc"

static bool is_named(sb_str name, const char *wanted)
{
    return sb_str_equal(name, sb_str_of(wanted));
}

void grpc_call_add_header(struct grpc_call *call, sb_str name, sb_str value)
{
    struct request *request = call->request;

    if (is_named(name, ":path"))
        request_set_target(request, value);
    else if (is_named(name, ":method"))
        call->is_post = is_named(value, "POST");
    else if (is_named(name, "grpc-encoding"))
        request_add_header(request, sb_str_of("content-encoding"), value);
    else if (is_named(name, "authorization") || is_named(name, "content-type"))
        request_add_header(request, name, value);
}

static bool speaks_grpc(const struct grpc_call *call)
{
    const char *type = call->request->headers[HEADER_CONTENT_TYPE];

    return call->is_post && type && g_str_has_prefix(type, TYPE_GRPC);
}

bool grpc_call_admit(struct grpc_call *call)
{
    if (speaks_grpc(call))
        return request_admit(call->request, call->connection, "POST");
    g_autofree char *advice = wrong_port_for_http(call->connection);
    return request_refuse(call->request, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, advice);
}

static bool refuse_framing(struct grpc_call *call)
{
    return request_refuse(call->request, HTTP_STATUS_BAD_REQUEST,
                          "expected one whole gRPC message");
}

/* A client that names a compression may still leave a message as it is. */
static bool read_prefix(struct grpc_call *call)
{
    char **encoding = &call->request->headers[HEADER_CONTENT_ENCODING];
    uint32_t len;

    if (call->prefix[0] == 0)
        g_clear_pointer(encoding, g_free);
    else if (call->prefix[0] != 1 || !body_is_encoded(*encoding))
        return request_refuse(
            call->request, HTTP_STATUS_BAD_REQUEST,
            "the message is marked as compressed, but grpc-encoding names nothing");
    memcpy(&len, call->prefix + 1, sizeof len);
    return request_expect_body(call->request, GUINT32_FROM_BE(len));
}

bool grpc_call_add_data(struct grpc_call *call, sb_str data)
{
    const struct body *body = &call->request->body;
    size_t for_prefix = MIN(data.len, GRPC_PREFIX_SIZE - call->prefix_len);
    sb_str part = {data.ptr + for_prefix, data.len - for_prefix};

    memcpy(call->prefix + call->prefix_len, data.ptr, for_prefix);
    call->prefix_len += for_prefix;
    if (for_prefix > 0 && call->prefix_len == GRPC_PREFIX_SIZE && !read_prefix(call))
        return false;
    if (body->len + part.len > body->expected)
        return refuse_framing(call);
    return part.len == 0 || request_add_body(call->request, part);
}

bool grpc_call_end(struct grpc_call *call)
{
    const struct body *body = &call->request->body;

    return (call->prefix_len == GRPC_PREFIX_SIZE && body->len == body->expected) ||
           refuse_framing(call);
}

/* OTLP clients send again after UNAVAILABLE. They drop the data after any other
 * of these, also after a RESOURCE_EXHAUSTED that has no RetryInfo. */
static const char *grpc_status_of(unsigned http_status)
{
    switch (http_status) {
    case HTTP_STATUS_SERVICE_UNAVAILABLE:
        return "14"; /* UNAVAILABLE */
    case HTTP_STATUS_UNAUTHORIZED:
        return "16"; /* UNAUTHENTICATED */
    case HTTP_STATUS_PAYLOAD_TOO_LARGE:
        return "8"; /* RESOURCE_EXHAUSTED */
    case HTTP_STATUS_NOT_FOUND:
    case HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE:
        return "12"; /* UNIMPLEMENTED */
    default:
        return "3"; /* INVALID_ARGUMENT */
    }
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)};
}

static bool submit_refusal(const struct grpc_call *call, nghttp2_session *session)
{
    const struct request *request = call->request;
    g_autofree char *message =
        g_uri_escape_string(request->refusal, " " G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, false);
    /* Any other client would take 200 for success. */
    const nghttp2_nv headers[] = {
        header(":status", speaks_grpc(call) ? "200" : "415"),   header("content-type", TYPE_GRPC),
        header("grpc-status", grpc_status_of(request->status)), header("grpc-message", message),
        header("grpc-accept-encoding", BODY_ENCODINGS),
    };

    return nghttp2_submit_response(session, call->stream, headers, G_N_ELEMENTS(headers), NULL) ==
           0;
}

static ssize_t give_reply(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *data)
{
    struct grpc_call *call = source->ptr;
    const GString *reply = call->request->reply;
    size_t len = MIN(room, reply->len - call->reply_sent);
    const nghttp2_nv trailer = header("grpc-status", "0");

    memcpy(out, reply->str + call->reply_sent, len);
    call->reply_sent += len;
    if (call->reply_sent < reply->len)
        return (ssize_t)len;
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    if (nghttp2_submit_trailer(session, stream, &trailer, 1) != 0)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    return (ssize_t)len;
}

static bool submit_reply(struct grpc_call *call, nghttp2_session *session)
{
    GString *reply = call->request->reply;
    const nghttp2_nv headers[] = {header(":status", "200"), header("content-type", TYPE_GRPC)};
    const nghttp2_data_provider provider = {{.ptr = call}, give_reply};
    char prefix[GRPC_PREFIX_SIZE] = {0};

    memcpy(prefix + 1, &(uint32_t){GUINT32_TO_BE((uint32_t)reply->len)}, sizeof(uint32_t));
    g_string_prepend_len(reply, prefix, sizeof prefix);
    return nghttp2_submit_response(session, call->stream, headers, G_N_ELEMENTS(headers),
                                   &provider) == 0;
}

bool grpc_call_answer(struct grpc_call *call, nghttp2_session *session)
{
    return call->request->refusal ? submit_refusal(call, session) : submit_reply(call, session);
}
