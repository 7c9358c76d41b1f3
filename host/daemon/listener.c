#include "daemon/listener.h"

#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/unix.h"
#include "daemon/receipt.h"

#include <signalbus/text.h>
#include <unistd.h>

enum {
    LONGEST_COMMAND = 64 << 10,
    WAIT_FOR_ROOM_US = 100000,
    FAREWELL_MS = 1000
};

struct listener {
    struct daemon *daemon;
    char *path;
    int fd;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t emptied;
    GPtrArray *clients;
};

struct client {
    struct listener *listener;
    int fd;
};

static void send_error(int fd, const char *message)
{
    g_autoptr(GString) reply = g_string_new("{\"error\":");

    sb_text_quote(reply, sb_str_of(message));
    sb_text_puts(reply, "}\n");
    io_write(fd, reply->str, reply->len);
}

/* A full journal makes the client wait, since it may never read a reply. */
static bool submit_patiently(struct daemon *daemon, struct stream *stream, bool is_last)
{
    while (!stream_submit(stream, daemon->context.intake, is_last, NULL)) {
        if (daemon->stopping)
            return false;
        g_usleep(WAIT_FOR_ROOM_US);
    }
    return true;
}

static void take_events(struct daemon *daemon, struct receipt *receipt, int fd)
{
    struct policy *policy = daemon_policy(daemon);
    struct stream *stream = &receipt->stream;
    const char *problem = NULL;
    size_t buffered = 0;

    for (bool is_last = stream->unread->len == 0; !problem;) {
        if (!submit_patiently(daemon, stream, is_last))
            problem = "signalbus is stopping, and the journal cannot take the rest";
        else if (!daemon_buffer(daemon, policy, &buffered, stream->unread->len))
            problem = "other clients are using all of max_buffered";
        else if (is_last)
            break;
        else
            is_last = stream_read(stream, fd, SIZE_MAX) <= 0;
    }
    g_autoptr(GString) reply = g_string_new(NULL);
    receipt_write(receipt, reply);
    if (problem)
        send_error(fd, problem);
    io_write(fd, reply->str, reply->len);
    daemon_buffer(daemon, policy, &buffered, 0);
    policy_unref(policy);
}

/* Whoever is let at the socket may send events, but only its owner may command. */
static void take_command(struct daemon *daemon, struct stream *stream, int fd)
{
    const GString *line = stream->unread;
    struct ucred peer;
    socklen_t len = sizeof peer;

    while (!strchr(line->str, '\n') && line->len < LONGEST_COMMAND &&
           stream_read(stream, fd, LONGEST_COMMAND) > 0)
        ;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 &&
        (peer.uid == 0 || peer.uid == geteuid()))
        commands_run(daemon, line->str + strlen(COMMAND_MARK), fd);
    else
        send_error(fd, "only the daemon's user and root may give commands");
}

static void *serve_client(void *data)
{
    struct client *client = data;
    struct listener *listener = client->listener;
    struct receipt receipt;

    receipt_init(&receipt, "socket");
    stream_read(&receipt.stream, client->fd, SIZE_MAX);
    if (g_str_has_prefix(receipt.stream.unread->str, COMMAND_MARK))
        take_command(listener->daemon, &receipt.stream, client->fd);
    else
        take_events(listener->daemon, &receipt, client->fd);
    receipt_clear(&receipt);

    LOCKED(&listener->lock);
    close(client->fd);
    g_ptr_array_remove_fast(listener->clients, client);
    pthread_cond_signal(&listener->emptied);
    return NULL;
}

static bool admit(struct listener *listener, int fd)
{
    struct policy *policy = daemon_policy(listener->daemon);
    uint64_t most = policy->max_connections;
    struct client *client = g_memdup2(&(struct client){listener, fd}, sizeof *client);
    pthread_t thread;

    policy_unref(policy);
    LOCKED(&listener->lock);
    if (listener->clients->len >= most ||
        pthread_create(&thread, NULL, serve_client, client) != 0) {
        g_free(client);
        return false;
    }
    pthread_detach(thread);
    g_ptr_array_add(listener->clients, client);
    return true;
}

static void *accept_clients(void *data)
{
    struct listener *listener = data;

    while (!listener->daemon->stopping) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

        if (fd >= 0 && !admit(listener, fd)) {
            send_error(fd, "max_connections is reached");
            close(fd);
        }
        if (fd < 0 && errno != EINVAL)
            g_usleep(WAIT_FOR_ROOM_US);
    }
    return NULL;
}

struct listener *listener_start(struct daemon *daemon, GError **error)
{
    const char *path = daemon->policy->socket;
    int fd = unix_listen(path);

    if (fd < 0) {
        error_set_errno(error, "cannot listen on %s", path);
        return NULL;
    }
    struct listener *listener = g_new(struct listener, 1);
    *listener = (struct listener){daemon,
                                  g_strdup(path),
                                  fd,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .emptied = PTHREAD_COND_INITIALIZER,
                                  .clients = g_ptr_array_new_with_free_func(g_free)};
    listener->thread = thread_start(accept_clients, listener);
    return listener;
}

/* What clients have sent is still read and answered, unless they will not listen. */
static void dismiss_clients(struct listener *listener)
{
    LOCKED(&listener->lock);

    for (int how = SHUT_RD; listener->clients->len > 0; how = SHUT_RDWR) {
        int64_t deadline_ms = clock_ms() + FAREWELL_MS;

        for (guint i = 0; i < listener->clients->len; i++)
            shutdown(((struct client *)listener->clients->pdata[i])->fd, how);
        while (listener->clients->len > 0 &&
               lock_wait(&listener->emptied, &listener->lock, deadline_ms))
            ;
    }
}

void listener_stop(struct listener *listener)
{
    if (!listener)
        return;
    unlink(listener->path);
    shutdown(listener->fd, SHUT_RDWR);
    pthread_join(listener->thread, NULL);
    journal_wake_readers(listener->daemon->context.journal);
    dismiss_clients(listener);
    close(listener->fd);
    g_ptr_array_unref(listener->clients);
    g_free(listener->path);
    g_free(listener);
}
