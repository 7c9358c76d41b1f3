#include "server/request.h"

#include "common/clock.h"

#define NO_THREAD "there is no thread for the request; try again"

struct request *request_new(struct connection *connection, enum input_id input)
{
    struct server *server = server_of(connection);
    struct request *request = g_new(struct request, 1);

    *request = (struct request){
        .server = server,
        .policy = policy_ref(server->policy),
        .input = input,
        .body.most = MIN(BODY_MAX_BYTES, server->policy->max_buffered),
        .body.claim.quota = &server->memory,
        .reply = g_string_new(NULL),
    };
    receipt_init(&request->receipt, "POST /v1/events");
    return request;
}

void request_free(struct request *request)
{
    if (!request)
        return;
    for (int i = 0; i < HEADER_COUNT; i++)
        g_free(request->headers[i]);
    policy_unref(request->policy);
    body_clear(&request->body);
    receipt_clear(&request->receipt);
    g_free(request->path);
    g_free(request->query);
    g_free(request->refusal);
    g_free(request->own_reply_type);
    g_strfreev(request->reply_headers);
    g_string_free(request->reply, true);
    g_free(request);
}

char *request_unescape(const char *start, const char *end)
{
    size_t len = (size_t)(end - start);
    char *text = memchr(start, '%', len) ? g_uri_unescape_segment(start, end, NULL) : NULL;

    return text ? text : g_strndup(start, len);
}

void request_set_target(struct request *request, sb_str target)
{
    const char *end = target.ptr + target.len;
    const char *mark = memchr(target.ptr, '?', target.len);
    /* An endpoint that was typed with a slash at its end gives //v1/traces. */
    bool has_two_slashes = target.len >= 2 && memcmp(target.ptr, "//", 2) == 0;

    request->path = request_unescape(target.ptr + has_two_slashes, mark ? mark : end);
    if (mark)
        request->query = g_strndup(mark + 1, (size_t)(end - mark - 1));
}

void request_add_header(struct request *request, sb_str name, sb_str value)
{
    static const char *const names[HEADER_COUNT] = {
        [HEADER_AUTHORIZATION] = "authorization",
        [HEADER_CONTENT_ENCODING] = "content-encoding",
        [HEADER_CONTENT_TYPE] = "content-type",
        [HEADER_COOKIE] = "cookie",
        [HEADER_EXPECT] = "expect",
        [HEADER_FETCH_MODE] = "sec-fetch-mode",
        [HEADER_FETCH_SITE] = "sec-fetch-site",
        [HEADER_HOST] = "host",
        [HEADER_ORIGIN] = "origin",
    };

    for (int i = 0; i < HEADER_COUNT; i++) {
        if (!request->headers[i] && name.len == strlen(names[i]) &&
            g_ascii_strncasecmp(name.ptr, names[i], name.len) == 0)
            request->headers[i] = g_strchomp(g_strndup(value.ptr, value.len));
    }
}

bool request_refuse(struct request *request, unsigned status, const char *message)
{
    if (!request->refusal) {
        request->status = status;
        request->refusal = g_strdup(message);
    }
    body_clear(&request->body);
    return false;
}

/* Of all the errors, 503 is the one that every OTLP exporter retries. */
static bool refuse_for_now(struct request *request, const char *message)
{
    return request_refuse(request, HTTP_STATUS_SERVICE_UNAVAILABLE, message);
}

static bool check_method(struct request *request, const char *method)
{
    const struct route *route = request->route;
    bool reads = g_str_equal(method, "GET") || g_str_equal(method, "HEAD");

    if (route->decode ? g_str_equal(method, "POST") : reads && request->input == INPUT_HTTP)
        return true;
    if (!route->path && request->input == INPUT_GRPC)
        return request_refuse(request, HTTP_STATUS_NOT_FOUND,
                              "no such method; this port takes OTLP's traces, logs and metrics");
    if (!route->path)
        return request_refuse(request, HTTP_STATUS_NOT_FOUND,
                              "no such path; events go to /v1/events, /v1/traces or /v1/logs");
    return request_refuse(request, HTTP_STATUS_METHOD_NOT_ALLOWED,
                          route->decode ? "expected POST" : "expected GET");
}

bool request_admit(struct request *request, const struct connection *connection, const char *method)
{
    request->route = route_find(request);
    if (connection->refusal)
        return refuse_for_now(request, connection->refusal);
    return guard_admit(request) && check_method(request, method);
}

static bool check_body(struct request *request, enum body_result result)
{
    switch (result) {
    case BODY_OK:
        break;
    case BODY_TOO_LARGE:
        return request_refuse(
            request, HTTP_STATUS_PAYLOAD_TOO_LARGE,
            request->body.most == BODY_MAX_BYTES
                ? "the body is larger than the limit of 64 MiB; send smaller batches"
                : "the body is larger than max_buffered; send smaller batches");
    case BODY_NO_ROOM:
        return refuse_for_now(request, "other requests are using all of max_buffered; try again");
    case BODY_CORRUPT:
        return request_refuse(request, HTTP_STATUS_BAD_REQUEST,
                              "the body is not valid in the compression that it names");
    case BODY_UNKNOWN_ENCODING:
        return request_refuse(request, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE,
                              "expected no compression, or one of " BODY_ENCODINGS);
    }
    return true;
}

bool request_expect_body(struct request *request, uint64_t len)
{
    request->body.expected = len;
    return len <= request->body.most || check_body(request, BODY_TOO_LARGE);
}

bool request_add_body(struct request *request, sb_str part)
{
    return !request->status && check_body(request, body_add(&request->body, part));
}

static void hand_back(struct task *task)
{
    struct request *request = CONTAINER_OF(task, struct request, task);

    request->server->requests--;
    request->answered(request);
}

/* Any thread may call it, and must then leave the request alone. */
static void finish(struct request *request)
{
    loop_post(request->server->loop, &request->task, hand_back);
}

static void note_synced(struct ticket *ticket)
{
    struct request *request = CONTAINER_OF(ticket, struct request, ticket);
    g_autoptr(GError) error = ticket->error;

    if (error)
        refuse_for_now(request, error->message);
    else
        request->route->acknowledge(request);
    finish(request);
}

static void refuse_unfit(struct request *request, const struct parcel *parcel)
{
    if (parcel->size > request->policy->max_buffered)
        request_refuse(request, HTTP_STATUS_PAYLOAD_TOO_LARGE,
                       "its events take more than max_buffered; send smaller batches");
    else
        check_body(request, BODY_NO_ROOM);
}

/* The events take the place of the body, in memory and in the claim on it. */
static struct parcel decode_body(struct request *request)
{
    struct intake *intake = request->server->intake;
    struct decoder *decoder = intake_borrow(intake);

    decoder->parcel.claim = request->body.claim;
    request->body.claim.held = 0;
    request->route->decode(request, decoder);
    body_clear(&request->body);
    struct parcel parcel = decoder_take(decoder);
    intake_return(intake, decoder);
    if (parcel.is_cut_short)
        refuse_unfit(request, &parcel);
    return parcel;
}

static void decode_and_append(struct decoding *decoding)
{
    struct request *request = CONTAINER_OF(decoding, struct request, decoding);
    struct parcel parcel = decode_body(request);

    if (request->status) {
        parcel_clear(&parcel);
        finish(request);
        return;
    }
    request->ticket =
        (struct ticket){parcel, request->input, clock_ms() + TICKET_PATIENCE_MS, note_synced};
    intake_append(request->server->intake, &request->ticket);
}

static void start_decoding(struct request *request, void (*decode)(struct decoding *decoding),
                           uint64_t cost)
{
    request->decoding.decode = decode;
    if (server_decode(request->server, &request->decoding, cost))
        return;
    refuse_for_now(request, NO_THREAD);
    finish(request);
}

static void expand_and_decode(struct decoding *decoding)
{
    struct request *request = CONTAINER_OF(decoding, struct request, decoding);
    struct body *body = &request->body;

    if (!check_body(request, body_decode(body, request->headers[HEADER_CONTENT_ENCODING])))
        finish(request);
    else if (body->len > SERVER_LARGE_INPUT)
        start_decoding(request, decode_and_append, body->len);
    else
        decode_and_append(decoding);
}

static void answer(struct task *task)
{
    struct request *request = CONTAINER_OF(task, struct request, task);

    request->route->answer(request);
    finish(request);
}

void request_run(struct request *request)
{
    struct server *server = request->server;
    const struct route *route = request->route;

    server->requests++;
    request->arrival_ms = loop_now_ms(server->loop);
    if (server->is_stopping)
        refuse_for_now(request, "signalbus is stopping");
    if (request->status) {
        finish(request);
    } else if (route->decode && body_is_encoded(request->headers[HEADER_CONTENT_ENCODING])) {
        /* However small it is, it may stand for a large one. */
        start_decoding(request, expand_and_decode, MAX(request->body.len, SERVER_SMALL_INPUT + 1));
    } else if (route->decode) {
        start_decoding(request, decode_and_append, request->body.len);
    } else if (!route->may_block) {
        answer(&request->task);
    } else if (!pool_add(route->is_page ? server->pages : server->queries, &request->task,
                         answer)) {
        refuse_for_now(request, NO_THREAD);
        finish(request);
    }
}
