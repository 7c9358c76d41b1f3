/* The HTTP/2 connections of gRPC, on nghttp2. Each stream is a call: see grpc_call.h. */
#include "common/clock.h"
#include "server/grpc_call.h"
#include "server/protocols.h"
#include "server/wrong_port.h"

enum {
    MOST_STREAMS = 100,
    /* Memory is bounded by max_buffered, so flow control need only keep out of the way. */
    WINDOW_SIZE = 16 << 20,
    LARGEST_FRAME = 1 << 20,
    /* About the most that a call and its headers take, besides the message. */
    CALL_OVERHEAD = 1 << 10,
};

struct grpc_client {
    struct connection connection;
    nghttp2_session *session;
    GQueue calls;
    bool has_spoken;
    bool is_leaving; /* It was told to start no more calls. */
    bool will_flush;
    struct task flushing;
};

/* A connection with no calls is idle, and has until then to make one. */
static void set_deadline(struct grpc_client *client)
{
    struct connection *connection = &client->connection;

    if (!connection_is_open(connection) || connection->refusal)
        return;
    connection->deadline_ms =
        client->calls.head ? CLOCK_NEVER : server_deadline(server_of(connection));
    for (const GList *link = client->calls.head; link; link = link->next) {
        const struct grpc_call *call = link->data;

        connection->deadline_ms = MIN(connection->deadline_ms, call->deadline_ms);
    }
}

static void flush(struct grpc_client *client)
{
    struct connection *connection = &client->connection;
    const uint8_t *bytes;
    ssize_t len;

    if (!connection_is_open(connection))
        return;
    while ((len = nghttp2_session_mem_send(client->session, &bytes)) > 0)
        sb_text_add(connection->out, bytes, (size_t)len);
    if (len < 0)
        connection_close(connection);
    else if (nghttp2_session_want_read(client->session) ||
             nghttp2_session_want_write(client->session))
        connection_send(connection);
    else
        connection_finish(connection);
}

static void flush_and_release(struct task *task)
{
    struct grpc_client *client = CONTAINER_OF(task, struct grpc_client, flushing);

    client->will_flush = false;
    flush(client);
    connection_release(&client->connection);
}

/* The answers of one sync then share a write. */
static void flush_soon(struct grpc_client *client)
{
    if (client->will_flush)
        return;
    client->will_flush = true;
    connection_hold(&client->connection);
    loop_post(client->connection.port->loop, &client->flushing, flush_and_release);
}

static void free_call(struct grpc_client *client, struct grpc_call *call)
{
    g_queue_unlink(&client->calls, &call->link);
    request_free(call->request);
    g_free(call);
    set_deadline(client);
}

/* Calls that were made before this are still answered. */
static void ask_to_leave(struct grpc_client *client)
{
    if (!client->is_leaving)
        nghttp2_submit_goaway(client->session, NGHTTP2_FLAG_NONE,
                              nghttp2_session_get_last_proc_stream_id(client->session),
                              NGHTTP2_NO_ERROR, NULL, 0);
    client->is_leaving = true;
}

static void send_answer(struct request *request)
{
    struct grpc_call *call = request->client;
    struct connection *connection = call->connection;
    struct grpc_client *client = (struct grpc_client *)connection;

    call->state = CALL_ANSWERED;
    call->deadline_ms = server_deadline(request->server);
    if (call->stream_is_closed)
        free_call(client, call);
    else if (connection_is_open(connection) && !grpc_call_answer(call, client->session))
        connection_close(connection);
    if (connection->refusal)
        ask_to_leave(client);
    set_deadline(client);
    flush_soon(client);
    connection_release(connection);
}

static void run_call(struct grpc_call *call)
{
    call->state = CALL_RUNNING;
    call->deadline_ms = CLOCK_NEVER;
    connection_hold(call->connection);
    request_run(call->request);
}

/* NULL unless the stream has a call that is still being received. */
static struct grpc_call *receiving_call(nghttp2_session *session, int32_t stream)
{
    struct grpc_call *call = nghttp2_session_get_stream_user_data(session, stream);

    return call && call->state == CALL_RECEIVING ? call : NULL;
}

static bool is_request_head(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

/* A gRPC client takes this for UNAVAILABLE, and so makes the call again. */
static int refuse_stream(nghttp2_session *session, int32_t stream)
{
    return nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, stream, NGHTTP2_REFUSED_STREAM);
}

/* A call that was cancelled while it ran has no stream, but still counts here. */
static int begin_call(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    struct grpc_client *client = data;
    struct connection *connection = &client->connection;
    int32_t stream = frame->hd.stream_id;

    if (!is_request_head(frame))
        return 0;
    if (client->calls.length >= MOST_STREAMS)
        return refuse_stream(session, stream);
    struct grpc_call *call = g_new(struct grpc_call, 1);
    *call =
        (struct grpc_call){connection, request_new(connection, INPUT_GRPC), stream,
                           .deadline_ms = server_deadline(server_of(connection)), .link = {call}};
    call->request->answered = send_answer;
    call->request->client = call;
    g_queue_push_tail_link(&client->calls, &call->link);
    set_deadline(client);
    return nghttp2_session_set_stream_user_data(session, stream, call);
}

/* Many calls may wait on one connection, so what each keeps is claimed too. */
static int take_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                       size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                       void *data)
{
    struct grpc_call *call = receiving_call(session, frame->hd.stream_id);

    if (!call || !is_request_head(frame))
        return 0;
    if (!claim_cover(&call->request->body.claim, CALL_OVERHEAD + value_len)) {
        refuse_stream(session, call->stream);
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    grpc_call_add_header(call, (sb_str){(const char *)name, name_len},
                         (sb_str){(const char *)value, value_len});
    return 0;
}

static int take_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *bytes,
                     size_t len, void *data)
{
    struct grpc_call *call = receiving_call(session, stream);

    if (call && !grpc_call_add_data(call, (sb_str){(const char *)bytes, len}))
        run_call(call);
    return 0;
}

static int end_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    struct grpc_call *call = receiving_call(session, frame->hd.stream_id);
    bool may_end = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;

    if (!call || !may_end)
        return 0;
    if (is_request_head(frame) && !grpc_call_admit(call)) {
        run_call(call);
    } else if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) {
        grpc_call_end(call);
        run_call(call);
    }
    return 0;
}

static int end_stream(nghttp2_session *session, int32_t stream, uint32_t code, void *data)
{
    struct grpc_call *call = nghttp2_session_get_stream_user_data(session, stream);

    if (call && call->state == CALL_RUNNING)
        call->stream_is_closed = true;
    else if (call)
        free_call(data, call);
    return 0;
}

static nghttp2_session *new_session(struct grpc_client *client)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *session = NULL;

    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        return NULL;
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, begin_call);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, end_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, end_stream);
    int result = nghttp2_session_server_new(&session, callbacks, client);
    nghttp2_session_callbacks_del(callbacks);
    return result == 0 ? session : NULL;
}

/* The session waits for the first bytes, so that an idle connection costs little. */
static bool start_session(struct grpc_client *client)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_STREAMS},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_SIZE},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, LARGEST_FRAME},
    };
    nghttp2_session *session = client->session = new_session(client);

    return session &&
           nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS(settings)) ==
               0 &&
           nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, WINDOW_SIZE) == 0;
}

static size_t take_bytes(struct connection *connection, sb_str data)
{
    struct grpc_client *client = (struct grpc_client *)connection;

    if (!client->session && !starts_http2(data))
        wrong_port_answer_http(connection);
    else if ((!client->session && !start_session(client)) ||
             nghttp2_session_mem_recv(client->session, (const uint8_t *)data.ptr, data.len) < 0)
        connection_close(connection);
    else
        flush(client);
    return data.len;
}

static bool open_client(struct connection *connection)
{
    connection->deadline_ms = server_deadline(server_of(connection));
    return true;
}

/* With GOAWAY, a client knows which calls were not begun, and makes those again by itself. */
static void dismiss_client(struct connection *connection)
{
    struct grpc_client *client = (struct grpc_client *)connection;

    if (!client->session) {
        connection_close(connection);
        return;
    }
    connection_hold(connection);
    ask_to_leave(client);
    flush(client);
    /* An idle client may not read, and so would not close its side, until its next call. */
    if (!client->calls.head)
        connection_close(connection);
    connection_release(connection);
}

static void end_overdue(struct connection *connection)
{
    struct grpc_client *client = (struct grpc_client *)connection;
    int64_t now_ms = loop_now_ms(connection->port->loop);

    if (!client->calls.head) {
        dismiss_client(connection);
        return;
    }
    for (const GList *link = client->calls.head; link; link = link->next) {
        struct grpc_call *call = link->data;

        if (call->state == CALL_RUNNING || now_ms < call->deadline_ms)
            continue;
        if (call->state == CALL_ANSWERED) {
            connection_close(connection);
            return;
        }
        request_refuse(call->request, HTTP_STATUS_SERVICE_UNAVAILABLE,
                       "the message did not arrive within request_timeout");
        run_call(call);
    }
    set_deadline(client);
}

static void release_client(struct connection *connection)
{
    struct grpc_client *client = (struct grpc_client *)connection;

    nghttp2_session_del(client->session);
    while (client->calls.head)
        free_call(client, client->calls.head->data);
}

/* HTTP/1.1 is named so that such a client gets far enough to be told of its mistake. */
const struct protocol protocol_grpc = {
    .size = sizeof(struct grpc_client),
    .tls_names = {"h2", "http/1.1"},
    .open = open_client,
    .take = take_bytes,
    .ended = connection_close,
    .overdue = end_overdue,
    .dismiss = dismiss_client,
    .release = release_client,
};
