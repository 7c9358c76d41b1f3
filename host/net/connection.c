#include "net/connection.h"

#include "base/io.h"
#include "common/clock.h"

#include <signalbus/text.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    LINGER_MS = 5000,
    SPARE_LIFE_MS = 5000,
    KEPT_BUFFER = 16 << 10
};

static GQueue *queue_of(const struct connection *connection)
{
    return connection->refusal ? &connection->port->spares : &connection->port->connections;
}

static void free_connection(struct task *task)
{
    struct connection *connection = CONTAINER_OF(task, struct connection, freeing);

    connection->port->protocol->release(connection);
    g_string_free(connection->out, true);
    if (connection->unread)
        g_string_free(connection->unread, true);
    g_free(connection);
}

void connection_hold(struct connection *connection)
{
    connection->holds++;
}

void connection_release(struct connection *connection)
{
    if (--connection->holds > 0)
        return;
    g_queue_unlink(queue_of(connection), &connection->link);
    tls_free(g_steal_pointer(&connection->tls));
    io_close(&connection->watch.fd);
    claim_release(&connection->descriptor);
    loop_post(connection->port->loop, &connection->freeing, free_connection);
}

void connection_close(struct connection *connection)
{
    if (connection->state == CONNECTION_CLOSED)
        return;
    connection->state = CONNECTION_CLOSED;
    loop_watch(connection->port->loop, &connection->watch, 0);
    if (connection->holds > 1)
        shutdown(connection->watch.fd, SHUT_RDWR);
    connection_release(connection);
}

static bool is_sending(const struct connection *connection)
{
    return connection->out->len > 0;
}

static bool wants_input(const struct connection *connection)
{
    if (connection->state == CONNECTION_LINGERING)
        return true;
    return connection_is_open(connection) && !connection->is_paused && !connection->has_ended &&
           !is_sending(connection);
}

static void update_watch(struct connection *connection)
{
    bool writes =
        is_sending(connection) || (connection->tls && tls_needs_to_write(connection->tls));
    uint32_t events = writes ? EPOLLOUT : wants_input(connection) ? EPOLLIN : 0;

    if (connection->state != CONNECTION_CLOSED &&
        !loop_watch(connection->port->loop, &connection->watch, events))
        connection_close(connection);
}

/* A send may close it while the protocol is still parsing, and about to start work for it. */
static void offer(struct connection *connection, sb_str data)
{
    connection_hold(connection);
    size_t taken = connection->port->protocol->take(connection, data);

    if (taken < data.len && connection_is_open(connection))
        connection->unread = g_string_new_len(data.ptr + taken, (gssize)(data.len - taken));
    connection_release(connection);
}

static void offer_unread(struct connection *connection)
{
    if (!connection->unread || !connection_is_open(connection) || !wants_input(connection))
        return;
    g_autoptr(GString) unread = g_steal_pointer(&connection->unread);
    offer(connection, sb_text_view(unread));
}

/* Closing on a client that is still sending would destroy the reply that it has yet to read. */
static void start_lingering(struct connection *connection)
{
    if (connection->tls)
        tls_end(connection->tls);
    if (connection->has_ended) {
        connection_close(connection);
        return;
    }
    shutdown(connection->watch.fd, SHUT_WR);
    connection->state = CONNECTION_LINGERING;
}

static void write_out(struct connection *connection)
{
    GString *out = connection->out;

    while (connection->sent < out->len) {
        const char *data = out->str + connection->sent;
        size_t len = out->len - connection->sent;
        ssize_t count = connection->tls ? tls_write(connection->tls, data, len)
                                        : send(connection->watch.fd, data, len, MSG_NOSIGNAL);

        if (count < 0 && errno != EAGAIN)
            connection_close(connection);
        if (count < 0)
            return;
        connection->sent += (size_t)count;
    }
    connection->sent = 0;
    g_string_truncate(out, 0);
    if (out->allocated_len > KEPT_BUFFER)
        connection->out = g_string_new(NULL);
    if (connection->out != out)
        g_string_free(out, true);
    if (connection->state == CONNECTION_FINISHING)
        start_lingering(connection);
}

/* False if the client has to be turned away, or has sent nothing yet. */
static bool agrees_on_tls(struct connection *connection)
{
    struct port *port = connection->port;
    char first;
    ssize_t count = recv(connection->watch.fd, &first, 1, MSG_PEEK);

    if (count < 0 && errno == EAGAIN)
        return false;
    if (count > 0 && (first == TLS_HANDSHAKE_BYTE) == (connection->tls != NULL))
        return true;
    if (count > 0 && connection->tls)
        log_complain(&port->complaints.tls_mismatch,
                     "a client spoke plain text to %s, which has TLS; give it an https:// endpoint",
                     port->name);
    else if (count > 0)
        log_complain(&port->complaints.tls_mismatch,
                     "a client spoke TLS to %s, which has none; give it an http:// endpoint, or "
                     "set tls_cert",
                     port->name);
    connection_close(connection);
    return false;
}

static void report_failed_handshake(struct connection *connection)
{
    struct port *port = connection->port;
    const char *cause = connection->tls ? tls_handshake_failure(connection->tls) : NULL;

    if (cause)
        log_complain(&port->complaints.handshake,
                     "a TLS handshake on %s failed (%s); check that the client trusts tls_cert, "
                     "and that its endpoint has a name from that certificate",
                     port->name, cause);
}

static void read_in(struct connection *connection)
{
    const struct protocol *protocol = connection->port->protocol;
    char *buffer = loop_buffer(connection->port->loop);

    if (connection->state == CONNECTION_NEW) {
        if (protocol->tls_names[0] && !agrees_on_tls(connection))
            return;
        connection->state = CONNECTION_OPEN;
    }
    bool is_open = connection_is_open(connection);
    ssize_t count = connection->tls && is_open
                        ? tls_read(connection->tls, buffer, LOOP_BUFFER_SIZE)
                        : recv(connection->watch.fd, buffer, connection->read_size, 0);

    if (count > 0 && is_open)
        offer(connection, (sb_str){buffer, (size_t)count});
    if (count > 0 || (count < 0 && errno == EAGAIN))
        return;
    connection->has_ended = true;
    report_failed_handshake(connection);
    if (is_open)
        protocol->ended(connection);
    else
        connection_close(connection);
}

/* A paused connection stays watched until something comes, which saves two calls a request. */
static void take_events(struct watch *watch, uint32_t events)
{
    struct connection *connection = CONTAINER_OF(watch, struct connection, watch);

    if (is_sending(connection)) {
        write_out(connection);
        offer_unread(connection);
    } else if (wants_input(connection)) {
        read_in(connection);
        if (connection->is_paused && !is_sending(connection) && watch->events == EPOLLIN)
            return;
    }
    update_watch(connection);
}

void connection_open(struct port *port, int fd, struct claim descriptor, const char *refusal)
{
    struct connection *connection = g_malloc0(port->protocol->size);

    *connection = (struct connection){
        .port = port,
        .refusal = refusal,
        .out = g_string_new(NULL),
        .yields_ms = CLOCK_NEVER,
        .read_size = LOOP_BUFFER_SIZE,
        .watch = {fd, .ready = take_events},
        .holds = 1,
        .descriptor = descriptor,
        .link = {connection},
    };
    g_queue_push_tail_link(queue_of(connection), &connection->link);
    if (port->certificate)
        connection->tls = tls_new(port->certificate, fd, port->protocol->tls_names);
    if ((port->certificate && !connection->tls) || !port->protocol->open(connection))
        connection_close(connection);
    if (refusal)
        connection->deadline_ms = MIN(connection->deadline_ms, clock_ms() + SPARE_LIFE_MS);
    update_watch(connection);
}

void connection_send(struct connection *connection)
{
    if (!connection_is_open(connection))
        return;
    write_out(connection);
    if (is_sending(connection) || connection->watch.events == EPOLLOUT)
        update_watch(connection);
}

void connection_pause(struct connection *connection)
{
    connection->is_paused = true;
}

void connection_resume(struct connection *connection)
{
    connection->is_paused = false;
    offer_unread(connection);
    update_watch(connection);
}

void connection_finish(struct connection *connection)
{
    int64_t soonest_ms = clock_ms() + LINGER_MS;

    if (!connection_is_open(connection))
        return;
    connection->state = CONNECTION_FINISHING;
    if (connection->deadline_ms == CLOCK_NEVER || connection->deadline_ms < soonest_ms)
        connection->deadline_ms = soonest_ms;
    connection->read_size = LOOP_BUFFER_SIZE;
    write_out(connection);
    update_watch(connection);
}

void connection_admit(struct connection *connection)
{
    g_queue_unlink(queue_of(connection), &connection->link);
    connection->refusal = NULL;
    g_queue_push_tail_link(queue_of(connection), &connection->link);
}

void connection_check_time(struct connection *connection)
{
    if (loop_now_ms(connection->port->loop) < connection->deadline_ms)
        return;
    if (connection_is_open(connection))
        connection->port->protocol->overdue(connection);
    else
        connection_close(connection);
}
