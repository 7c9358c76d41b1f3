/* HTTP/1.1, on http-parser. A connection has one request at a time. */
#include "common/clock.h"
#include "server/http_reply.h"
#include "server/protocols.h"
#include "server/wrong_port.h"

enum {
    SHORTEST_PREFACE = 3, /* Up to "PR", it could be PROPFIND. */
    KEPT_TEXT = 1 << 10
};

struct http_client {
    struct connection connection;
    http_parser parser;
    struct request *request; /* NULL between requests. */
    struct http_manner manner;
    bool has_spoken;
    bool is_running; /* The request is out of our hands. */

    /* The target or the header that is being read, which may come in parts. */
    enum {
        IN_TARGET,
        IN_NAME,
        IN_VALUE,
        IN_BODY
    } place;
    GString *text;
    size_t name_len;
};

static struct http_client *client_of(http_parser *parser)
{
    return CONTAINER_OF(parser, struct http_client, parser);
}

static void give_time(struct http_client *client)
{
    client->connection.deadline_ms = server_deadline(server_of(&client->connection));
}

static void send_answer(struct request *request)
{
    struct http_client *client = request->client;
    struct connection *connection = &client->connection;

    client->manner.stays_open &= !request->server->is_stopping;
    if (connection_is_open(connection))
        http_reply_write(connection->out, request, client->manner);
    request_free(g_steal_pointer(&client->request));
    client->is_running = false;
    give_time(client);
    connection_send(connection);
    if (client->manner.stays_open) {
        http_parser_pause(&client->parser, false);
        connection_resume(connection);
    } else {
        connection_finish(connection);
    }
    connection_release(connection);
}

static void run_request(struct http_client *client)
{
    client->is_running = true;
    client->connection.deadline_ms = CLOCK_NEVER;
    http_parser_pause(&client->parser, true);
    connection_pause(&client->connection);
    connection_hold(&client->connection);
    request_run(client->request);
}

static int begin_request(http_parser *parser)
{
    struct http_client *client = client_of(parser);

    client->request = request_new(&client->connection, INPUT_HTTP);
    client->request->answered = send_answer;
    client->request->client = client;
    client->place = IN_TARGET;
    return 0;
}

static void end_text(struct http_client *client)
{
    sb_str text = sb_text_view(client->text);
    size_t name_len = client->name_len;

    if (client->place == IN_TARGET)
        request_set_target(client->request, text);
    else
        request_add_header(client->request, (sb_str){text.ptr, name_len},
                           (sb_str){text.ptr + name_len, text.len - name_len});
    g_string_truncate(client->text, 0);
}

static int take_target(http_parser *parser, const char *at, size_t len)
{
    sb_text_add(client_of(parser)->text, at, len);
    return 0;
}

/* The trailers of a chunked body come here too, and must not pass for headers. */
static int take_name(http_parser *parser, const char *at, size_t len)
{
    struct http_client *client = client_of(parser);

    if (client->place == IN_BODY)
        return 0;
    if (client->place != IN_NAME)
        end_text(client);
    client->place = IN_NAME;
    sb_text_add(client->text, at, len);
    client->name_len = client->text->len;
    return 0;
}

static int take_value(http_parser *parser, const char *at, size_t len)
{
    struct http_client *client = client_of(parser);

    if (client->place == IN_BODY)
        return 0;
    client->place = IN_VALUE;
    sb_text_add(client->text, at, len);
    return 0;
}

static void invite_body(struct http_client *client)
{
    const char *expects = client->request->headers[HEADER_EXPECT];

    if (!expects || client->manner.is_1_0 || g_ascii_strcasecmp(expects, "100-continue") != 0)
        return;
    sb_text_puts(client->connection.out, "HTTP/1.1 100 Continue\r\n\r\n");
    connection_send(&client->connection);
}

static int end_headers(http_parser *parser)
{
    struct http_client *client = client_of(parser);
    struct request *request = client->request;

    end_text(client);
    if (client->text->allocated_len > KEPT_TEXT) {
        g_string_free(client->text, true);
        client->text = g_string_new(NULL);
    }
    client->place = IN_BODY;
    parser->upgrade = false; /* Java's client offers HTTP/2, and takes no for an answer. */
    client->manner = (struct http_manner){
        .is_head = parser->method == HTTP_HEAD,
        .stays_open = http_should_keep_alive(parser),
        .is_1_0 = parser->http_major == 1 && parser->http_minor == 0,
    };
    if (request_admit(request, &client->connection, http_method_str(parser->method)) &&
        (!(parser->flags & F_CONTENTLENGTH) ||
         request_expect_body(request, parser->content_length))) {
        give_time(client);
        invite_body(client);
    } else {
        client->manner.stays_open = false;
        run_request(client);
    }
    return 0;
}

/* Many clients read nothing until they have sent all, so the rest of a refused body is dropped. */
static int take_body(http_parser *parser, const char *at, size_t len)
{
    request_add_body(client_of(parser)->request, (sb_str){at, len});
    return 0;
}

static int end_request(http_parser *parser)
{
    run_request(client_of(parser));
    return 0;
}

static const http_parser_settings callbacks = {
    .on_message_begin = begin_request,
    .on_url = take_target,
    .on_header_field = take_name,
    .on_header_value = take_value,
    .on_headers_complete = end_headers,
    .on_body = take_body,
    .on_message_complete = end_request,
};

static void refuse_malformed(struct http_client *client, enum http_errno cause)
{
    struct connection *connection = &client->connection;

    request_free(g_steal_pointer(&client->request));
    if (cause == HPE_HEADER_OVERFLOW)
        http_reply_and_close(connection, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
                             "the headers are larger than the limit of 80 KiB");
    else if (cause == HPE_UNEXPECTED_CONTENT_LENGTH)
        http_reply_and_close(connection, HTTP_STATUS_BAD_REQUEST,
                             "expected one Content-Length or Transfer-Encoding");
    else
        http_reply_and_close(connection, HTTP_STATUS_BAD_REQUEST, http_errno_description(cause));
}

static size_t take_bytes(struct connection *connection, sb_str data)
{
    struct http_client *client = (struct http_client *)connection;

    if (!client->has_spoken && data.len >= SHORTEST_PREFACE && starts_http2(data)) {
        g_autofree char *advice = wrong_port_for_grpc(connection);

        http_reply_and_close(connection, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED, advice);
        return data.len;
    }
    client->has_spoken = true;
    size_t taken = http_parser_execute(&client->parser, &callbacks, data.ptr, data.len);
    enum http_errno cause = HTTP_PARSER_ERRNO(&client->parser);
    if (cause != HPE_OK && !client->is_running)
        refuse_malformed(client, cause);
    return taken;
}

static bool open_client(struct connection *connection)
{
    struct http_client *client = (struct http_client *)connection;

    client->text = g_string_new(NULL);
    http_parser_init(&client->parser, HTTP_REQUEST);
    give_time(client);
    return true;
}

static void dismiss_client(struct connection *connection)
{
    if (!((struct http_client *)connection)->is_running)
        connection_close(connection);
}

static void release_client(struct connection *connection)
{
    struct http_client *client = (struct http_client *)connection;

    request_free(client->request);
    if (client->text)
        g_string_free(client->text, true);
}

/* HTTP/2 is named so that a gRPC client gets far enough to be told of its mistake. */
const struct protocol protocol_http = {
    .size = sizeof(struct http_client),
    .tls_names = {"http/1.1", "h2"},
    .open = open_client,
    .take = take_bytes,
    .ended = connection_close,
    .overdue = connection_close,
    .dismiss = dismiss_client,
    .release = release_client,
};
