/* What the inputs that take connections share: one loop, threads for decoding,
 * and the limits on memory and descriptors.
 *
 * The loop reads, and decodes what is small. After each turn it writes all of that
 * to the journal at once. Larger input is decoded, and written, by other threads.
 */
#ifndef HOST_SERVER_SERVER_H
#define HOST_SERVER_SERVER_H

#include "input/intake.h"
#include "net/listener.h"
#include "net/pool.h"
#include "server/policy.h"

enum {
    /* Handing this much to another thread costs more than decoding it. */
    SERVER_SMALL_INPUT = 48 << 10,
    SERVER_LARGE_INPUT = 2 << 20,
    SERVER_MOST_COMMANDS = 32,
    /* What it needs outside its quota of descriptors. */
    SERVER_DESCRIPTORS = 3 * (LISTENER_SPARES + 2) + 2 * SERVER_MOST_COMMANDS
};

struct request;

/* What the daemon does for the server. All but `has_pages` may block, and run on threads of
 * their own. */
struct server_hooks {
    void (*answer_query)(struct request *request, void *data); /* /metrics and plugins' paths. */
    void (*run_command)(const char *line, int fd, void *data); /* See protocols.h. */
    void *data;
    bool (*has_pages)(const char *path, void *data); /* Whether a plugin has; may be NULL. */
    void (*answer_page)(struct request *request, void *data);
};

struct server {
    struct intake *intake;
    struct server_hooks hooks;
    struct loop *loop;
    struct pool *decoders;
    struct pool *large_decoder; /* One thread, since decoding takes a multiple of a body's size. */
    struct pool *queries;
    struct pool *pages; /* Apart, so that slow pages keep no thread from /v1/budget. */
    struct pool *commands;
    struct quota memory;
    struct quota *descriptors;
    _Atomic unsigned decoding; /* Tasks that the decoders have yet to finish. */

    /* For the loop's thread. */
    struct policy *policy;
    struct listener *listeners[INPUT_COUNT];
    char *addresses[INPUT_COUNT];
    unsigned requests; /* That are being worked on, even for a client that has gone. */
    unsigned commands_running;
    unsigned slow_commands; /* Of those: all but `status`. */
    uint64_t decoded_here;  /* Since the last write: more than 0 if anything was. */
    GQueue socket_turns;    /* Socket clients that take turns while `memory` is spent. */
    bool is_stopping;
};

/* These are for other threads than the loop's. */

struct server *server_start(struct intake *intake, struct policy *policy, struct quota *descriptors,
                            struct server_hooks hooks, GError **error);

/* Every input must be closed. It lets what is being journalled be answered first. Takes NULL. */
void server_stop(struct server *server);

void server_set_policy(struct server *server, struct policy *policy);

/* Serves an input on a listening socket. Takes over `fd` and `address`, which is for people. */
void server_listen(struct server *server, enum input_id input, const struct protocol *protocol,
                   int fd, char *address);

/* The same for a TCP address, with TLS if the policy has a certificate. False with errno set. */
bool server_listen_tcp(struct server *server, enum input_id input, const struct protocol *protocol,
                       const struct policy *policy, struct address address);

/* Takes no more clients for that input, and dismisses those that it has. */
void server_close(struct server *server, enum input_id input);

/* NULL if the input is off. It lives as long as the server. */
const char *server_describe(struct server *server, enum input_id input, uint64_t *clients);

/* These are for the loop's thread. */

static inline struct server *server_of(const struct connection *connection)
{
    return connection->port->owner;
}

/* When a client that starts to send now has to be done. */
static inline int64_t server_deadline(const struct server *server)
{
    return loop_now_ms(server->loop) + server->policy->request_timeout_ms;
}

/* Runs `decode`, which appends a ticket, here or on another thread, and sees to the write. */
struct decoding {
    struct task task;
    struct server *server;
    void (*decode)(struct decoding *decoding);
};

/* `cost` is about how many bytes there are to decode. A `decode` may pass its
 * work on with a larger one. False if there is no thread for it. */
bool server_decode(struct server *server, struct decoding *decoding, uint64_t cost);

#endif
