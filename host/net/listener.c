#include "net/listener.h"

#include "base/io.h"

#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    /* Fewer than the spares, so that each has a turn to speak before it must give way. */
    ACCEPTS_A_TURN = LISTENER_SPARES / 2
};

/* `visit` may close the connection that it is given, but no other. */
static void visit_all(struct listener *listener, void (*visit)(struct connection *connection))
{
    GQueue *queues[] = {&listener->port.connections, &listener->port.spares};

    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        for (GList *link = queues[i]->head, *next; link; link = next) {
            next = link->next;
            visit(link->data);
        }
    }
}

static bool is_full(const struct listener *listener)
{
    return listener->port.connections.length >= listener->most_connections;
}

/* NULL, with the claim made, if there is room. */
static const char *find_room(struct listener *listener, struct claim *descriptor)
{
    if (is_full(listener))
        return "max_connections is reached";
    if (!claim_resize(descriptor, 1))
        return "the daemon's limit on open files leaves no room for more connections";
    return NULL;
}

static bool close_one_that_yields(struct listener *listener)
{
    int64_t now_ms = loop_now_ms(listener->port.loop);

    for (GList *link = listener->port.connections.head; link; link = link->next) {
        struct connection *connection = link->data;

        if (connection_is_open(connection) && connection->yields_ms <= now_ms) {
            connection->port->protocol->overdue(connection);
            connection_close(connection);
            return true;
        }
    }
    return false;
}

/* A descriptor may come from any port, but a place within max_connections only from its own. */
static void make_room(struct listener *listener)
{
    if (close_one_that_yields(listener) || is_full(listener))
        return;
    for (size_t i = 0; i < listener->peer_count; i++) {
        if (listener->peers[i] && close_one_that_yields(listener->peers[i]))
            return;
    }
}

/* One that is closed stays in the queue for as long as it is held. */
static void close_oldest_spare(struct port *port)
{
    for (GList *link = port->spares.head; link; link = link->next) {
        struct connection *connection = link->data;

        if (connection->state != CONNECTION_CLOSED) {
            connection_close(connection);
            return;
        }
    }
}

static void admit(struct listener *listener, int fd)
{
    struct port *port = &listener->port;
    struct claim descriptor = {listener->descriptors};
    const char *refusal = find_room(listener, &descriptor);

    if (refusal) {
        make_room(listener);
        refusal = find_room(listener, &descriptor);
    }
    if (refusal && port->spares.length >= LISTENER_SPARES)
        close_oldest_spare(port);
    connection_open(port, fd, descriptor, refusal);
}

static void accept_clients(struct watch *watch, uint32_t events)
{
    struct listener *listener = CONTAINER_OF(watch, struct listener, watch);

    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

        if (fd >= 0) {
            admit(listener, fd);
            continue;
        }
        /* The client stays queued, so trying again at once would spin. */
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
            log_complain(&listener->port.complaints.accepting, "cannot take a client on %s: %s",
                         listener->port.name, g_strerror(errno));
            loop_watch(listener->port.loop, watch, 0);
        }
        return;
    }
}

void listener_start(struct listener *listener)
{
    listener->watch.ready = accept_clients;
    listener_tick(listener);
}

void listener_tick(struct listener *listener)
{
    if (listener->watch.fd >= 0)
        loop_watch(listener->port.loop, &listener->watch, EPOLLIN);
    visit_all(listener, connection_check_time);
}

static void dismiss(struct connection *connection)
{
    if (connection_is_open(connection))
        connection->port->protocol->dismiss(connection);
}

void listener_stop(struct listener *listener)
{
    loop_watch(listener->port.loop, &listener->watch, 0);
    io_close(&listener->watch.fd);
    visit_all(listener, dismiss);
}

void listener_close_all(struct listener *listener)
{
    visit_all(listener, connection_close);
}

unsigned listener_client_count(const struct listener *listener)
{
    return listener->port.connections.length + listener->port.spares.length;
}

void listener_clear(struct listener *listener)
{
    g_free(listener->port.name);
    certificate_unref(listener->port.certificate);
}
