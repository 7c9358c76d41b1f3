/* The paths that the daemon serves, and what each does with a request. */
#include "server/request.h"

#define OTLP_SERVICE "/opentelemetry.proto.collector."

enum {
    SLICE_SIZE = 1 << 20
};

/* A slice at a time, so that a large body's memory goes back as its events take theirs. */
static void decode_events(struct request *request, struct decoder *decoder)
{
    struct body *body = &request->body;
    struct source *source = &request->receipt.stream.source;
    size_t done = 0;

    for (size_t end = SLICE_SIZE; end + SLICE_SIZE < body->len; end += SLICE_SIZE) {
        char after = body->data[end];

        body->data[end] = '\0';
        size_t used = decoder_feed(decoder, source, (sb_str){body->data + done, end - done}, false);
        body->data[end] = after;
        body_forget(body, done, done + used);
        done += used;
    }
    decoder_feed(decoder, source, (sb_str){body_text(body).ptr + done, body->len - done}, true);
}

static void acknowledge_events(struct request *request)
{
    struct admitted counts = request->ticket.counts;
    bool all_bad =
        request->receipt.stream.source.refusals > 0 && counts.accepted + counts.duplicates == 0;

    request->status = all_bad ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_OK;
    request->reply_type = TYPE_JSON;
    receipt_write(&request->receipt, counts, request->reply);
}

static bool has_type(const struct request *request, const char *type)
{
    const char *header = request->headers[HEADER_CONTENT_TYPE];

    return header && g_ascii_strncasecmp(header, type, strlen(type)) == 0;
}

/* A reply has the type of its request. */
static enum otlp_encoding choose_encoding(struct request *request)
{
    bool is_protobuf = request->input == INPUT_GRPC || has_type(request, TYPE_PROTOBUF);

    request->reply_type = is_protobuf ? TYPE_PROTOBUF : TYPE_JSON;
    return is_protobuf ? OTLP_PROTOBUF : OTLP_JSON;
}

static void decode_otlp(struct request *request, struct decoder *decoder)
{
    enum otlp_encoding encoding = choose_encoding(request);

    if (encoding == OTLP_JSON && !has_type(request, TYPE_JSON)) {
        request_refuse(request, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE,
                       "expected the Content-Type " TYPE_PROTOBUF " or " TYPE_JSON);
        return;
    }
    const char *cause =
        decoder_read_otlp(decoder, request->route->signal, encoding, body_text(&request->body));
    request->otlp_outcome = decoder->otlp_sink;
    if (cause && !decoder->parcel.is_cut_short)
        request_refuse(request, HTTP_STATUS_BAD_REQUEST, cause);
}

static void acknowledge_otlp(struct request *request)
{
    request->status = HTTP_STATUS_OK;
    otlp_write_response(request->reply, request->route->signal, choose_encoding(request),
                        &request->otlp_outcome);
}

static void write_otlp_error(struct request *request)
{
    otlp_write_status(request->reply, choose_encoding(request), request->refusal);
}

static void answer_health(struct request *request)
{
    if (intake_is_failing(request->server->intake)) {
        request_refuse(request, HTTP_STATUS_SERVICE_UNAVAILABLE, "the journal cannot take events");
        return;
    }
    request->status = HTTP_STATUS_OK;
    request->reply_type = TYPE_TEXT;
    sb_text_puts(request->reply, "ok\n");
}

static void answer_query(struct request *request)
{
    const struct server_hooks *hooks = &request->server->hooks;

    hooks->answer_query(request, hooks->data);
}

static void answer_page(struct request *request)
{
    const struct server_hooks *hooks = &request->server->hooks;

    hooks->answer_page(request, hooks->data);
}

// clang-format off
#define OTLP(which) .decode = decode_otlp, .acknowledge = acknowledge_otlp, .signal = (which), .write_error = write_otlp_error

static const struct route routes[] = {
    {"/v1/events",  .decode = decode_events, .acknowledge = acknowledge_events},
    {"/v1/traces",  OTLP_SERVICE "trace.v1.TraceService/Export",     OTLP(OTLP_TRACES)},
    {"/v1/logs",    OTLP_SERVICE "logs.v1.LogsService/Export",       OTLP(OTLP_LOGS)},
    {"/v1/metrics", OTLP_SERVICE "metrics.v1.MetricsService/Export", OTLP(OTLP_METRICS)},
    {"/healthz",    .is_public = true, .answer = answer_health},
    {"/metrics",    .answer = answer_query, .may_block = true},
    {NULL,          .answer = answer_query, .may_block = true},
};

static const struct route page_route = {.answer = answer_page, .may_block = true, .is_page = true};
// clang-format on

const struct route *route_find(const struct request *request)
{
    const struct server_hooks *hooks = &request->server->hooks;
    const char *path = request->path ? request->path : "";
    enum input_id input = request->input;
    const struct route *route = routes;

    while (route->path &&
           g_strcmp0(input == INPUT_GRPC ? route->grpc_path : route->path, path) != 0)
        route++;
    if (!route->path && input == INPUT_HTTP && hooks->has_pages &&
        hooks->has_pages(path, hooks->data))
        return &page_route;
    return route;
}
