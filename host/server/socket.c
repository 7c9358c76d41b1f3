/* The Unix socket: tells a command from events, and runs the commands. */
#include "common/clock.h"
#include "server/protocols.h"
#include "server/socket_events.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    FIRST_READ = 4 << 10, /* Even when max_buffered is used up, this much is read. */
    LONGEST_COMMAND = 64 << 10,
    MOST_SLOW_COMMANDS = SERVER_MOST_COMMANDS - 8 /* The rest of the threads are for `status`. */
};

struct socket_client {
    struct connection connection;
    struct socket_events *events; /* At most one of these two is set. */
    GString *command;
    struct task task;
};

static void turn_away(struct connection *connection, const char *message)
{
    receipt_write_error(message, connection->out);
    connection_finish(connection);
}

static bool is_slow(const struct socket_client *client)
{
    const char *line = client->command->str + strlen(COMMAND_MARK);

    return !g_str_has_prefix(line + (*line == '\''), "status");
}

static void end_command(struct task *task)
{
    struct socket_client *client = CONTAINER_OF(task, struct socket_client, task);
    struct server *server = server_of(&client->connection);

    server->commands_running--;
    if (is_slow(client))
        server->slow_commands--;
    connection_close(&client->connection);
    connection_release(&client->connection);
}

static void run_command(struct task *task)
{
    struct socket_client *client = CONTAINER_OF(task, struct socket_client, task);
    struct server *server = server_of(&client->connection);

    server->hooks.run_command(client->command->str + strlen(COMMAND_MARK),
                              client->connection.watch.fd, server->hooks.data);
    loop_post(server->loop, task, end_command);
}

/* Whoever is let at the socket may send events, but only its owner may command. */
static bool may_command(const struct connection *connection)
{
    struct ucred peer;
    socklen_t len = sizeof peer;

    return getsockopt(connection->watch.fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

/* Commands have a limit of their own, so that no number of other clients keeps an operator out. */
static void start_command(struct socket_client *client)
{
    struct connection *connection = &client->connection;
    struct server *server = server_of(connection);
    bool has_room = server->commands_running < SERVER_MOST_COMMANDS &&
                    (!is_slow(client) || server->slow_commands < MOST_SLOW_COMMANDS);

    if (!may_command(connection)) {
        turn_away(connection, "only the daemon's user and root may give commands");
    } else if (!has_room || !pool_add(server->commands, &client->task, run_command)) {
        turn_away(connection,
                  "too many commands are running; end a `signalbus tail`, or try again");
    } else {
        server->commands_running++;
        if (is_slow(client))
            server->slow_commands++;
        connection->deadline_ms = CLOCK_NEVER;
        connection_admit(connection);
        connection_pause(connection);
        connection_hold(connection);
    }
}

static size_t take_bytes(struct connection *connection, sb_str data)
{
    struct socket_client *client = (struct socket_client *)connection;
    bool is_new = !client->events && !client->command;

    if (is_new && data.ptr[0] == COMMAND_MARK[0])
        client->command = g_string_new(NULL);
    else if (is_new && connection->refusal)
        turn_away(connection, connection->refusal);
    else if (is_new)
        client->events = socket_events_new(connection);

    if (client->events)
        socket_events_take(client->events, data);
    if (client->command) {
        sb_text_add(client->command, data.ptr, data.len);
        if (memchr(data.ptr, '\n', data.len) || client->command->len >= LONGEST_COMMAND)
            start_command(client);
    }
    return data.len;
}

static void end_input(struct connection *connection)
{
    struct socket_client *client = (struct socket_client *)connection;

    if (client->command) {
        start_command(client);
        return;
    }
    if (!client->events)
        client->events = socket_events_new(connection);
    socket_events_end(client->events);
}

static void end_overdue(struct connection *connection)
{
    struct socket_client *client = (struct socket_client *)connection;

    if (client->events)
        socket_events_check_time(client->events);
    else
        turn_away(connection, connection->refusal ? connection->refusal
                                                  : "nothing whole came within request_timeout");
}

static bool open_client(struct connection *connection)
{
    connection->read_size = FIRST_READ;
    connection->deadline_ms = server_deadline(server_of(connection));
    return true;
}

/* What it has sent is still read and answered. */
static void dismiss_client(struct connection *connection)
{
    shutdown(connection->watch.fd, SHUT_RD);
}

static void release_client(struct connection *connection)
{
    struct socket_client *client = (struct socket_client *)connection;

    socket_events_free(client->events);
    if (client->command)
        g_string_free(client->command, true);
}

const struct protocol protocol_socket = {
    .size = sizeof(struct socket_client),
    .open = open_client,
    .take = take_bytes,
    .ended = end_input,
    .overdue = end_overdue,
    .dismiss = dismiss_client,
    .release = release_client,
};
