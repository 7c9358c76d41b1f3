/* POST /v1/traces, /v1/logs and /v1/metrics */
#include "common/clock.h"
#include "daemon/request.h"

#include <signalbus/text.h>

#define TYPE_PROTOBUF "application/x-protobuf"

static bool has_type(const struct request *request, const char *type)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);

    return header && g_ascii_strncasecmp(header, type, strlen(type)) == 0;
}

/* A reply has the type of its request. */
static enum otlp_encoding choose_encoding(struct request *request)
{
    bool is_protobuf = has_type(request, TYPE_PROTOBUF);

    request->reply_type = is_protobuf ? TYPE_PROTOBUF : TYPE_JSON;
    return is_protobuf ? OTLP_PROTOBUF : OTLP_JSON;
}

void http_write_otlp_error(struct request *request, const char *message)
{
    otlp_write_status(request->reply, choose_encoding(request), message);
}

static const char *decode(struct decoder *decoder, enum otlp_signal signal,
                          enum otlp_encoding encoding, sb_str body)
{
    const char *cause = NULL;

    decoder->arrival_ns = clock_wall_ns();
    if (encoding == OTLP_PROTOBUF)
        return otlp_read_protobuf(decoder->otlp, signal, body, &decoder->otlp_sink);
    if (signal == OTLP_METRICS || body.len == 0)
        return NULL;
    const struct json *root = json_parse(decoder->reader.json, body, &cause);
    return root ? otlp_read_json(decoder->otlp, decoder->reader.json, root, &decoder->otlp_sink)
                : cause;
}

void http_answer_otlp(struct request *request)
{
    enum otlp_signal signal = g_str_has_suffix(request->path, "traces") ? OTLP_TRACES
                              : g_str_has_suffix(request->path, "logs") ? OTLP_LOGS
                                                                        : OTLP_METRICS;
    enum otlp_encoding encoding = choose_encoding(request);

    if (encoding == OTLP_JSON && !has_type(request, TYPE_JSON)) {
        request_refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                       "expected the Content-Type " TYPE_PROTOBUF " or " TYPE_JSON);
        return;
    }
    struct decoder *decoder = intake_borrow(request->daemon->context.intake);
    const char *cause = decode(decoder, signal, encoding, sb_text_view(request->body));
    struct otlp_sink outcome = decoder->otlp_sink;
    if (cause) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, cause);
    } else if (request_submit(request, decoder, NULL)) {
        request->status = MHD_HTTP_OK;
        otlp_write_response(request->reply, signal, encoding, &outcome);
    }
    intake_return(request->daemon->context.intake, decoder);
}
