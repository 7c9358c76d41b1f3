/* One client of a port. For the loop's thread only.
 *
 * It reads only while its protocol wants more and all that it sent is out, so a
 * client that does not read its replies cannot make them pile up.
 */
#ifndef HOST_NET_CONNECTION_H
#define HOST_NET_CONNECTION_H

#include "base/log.h"
#include "base/quota.h"
#include "net/loop.h"
#include "net/tls.h"

#include <signalbus/base.h>

struct connection;

/* What is spoken on a port. After connection_close() or connection_finish(), only `release` is
 * called. */
struct protocol {
    size_t size;              /* Of a struct that starts with a connection. It starts zeroed. */
    const char *tls_names[2]; /* See tls_new(). */
    bool (*open)(struct connection *connection); /* False closes it. */
    /* Returns how much it took. If that is not all, it must pause or close. */
    size_t (*take)(struct connection *connection, sb_str data);
    void (*ended)(struct connection *connection);   /* The client will send no more. */
    void (*overdue)(struct connection *connection); /* Its deadline has passed. */
    void (*dismiss)(struct connection *connection); /* It is to end once it has answered. */
    void (*release)(struct connection *connection); /* Closed, and held no more: free your part. */
};

/* What the connections of one listening socket share. */
struct port {
    struct loop *loop;
    const struct protocol *protocol;
    void *owner;
    char *name;                      /* For the log, such as "the HTTP port 127.0.0.1:4318". */
    struct certificate *certificate; /* For new connections. NULL without TLS. */
    GQueue connections;
    GQueue spares; /* Over the limit. They stay only to be told so. Oldest first. */
    /* Each is thinned out by itself, so that one client's retries hide no other mistake. */
    struct {
        struct complaint accepting;
        struct complaint tls_mismatch;
        struct complaint handshake;
        struct complaint protocol;
    } complaints;
};

enum connection_state {
    CONNECTION_NEW, /* It has sent nothing yet. */
    CONNECTION_OPEN,
    CONNECTION_FINISHING, /* Its last reply is going out. */
    CONNECTION_LINGERING, /* That is out, and what the client still sends is dropped. */
    CONNECTION_CLOSED,
};

struct connection {
    struct port *port;
    enum connection_state state;
    const char *refusal; /* Why a spare is not served; otherwise NULL. */

    /* For the protocol to set. */
    GString *out; /* Append to it, and call connection_send(). */
    int64_t deadline_ms;
    int64_t yields_ms; /* From then on it may be closed to make room for another. */
    size_t read_size;  /* At most LOOP_BUFFER_SIZE. Lower it only without TLS. */

    /* Its own. */
    struct watch watch;
    struct tls *tls;
    GString *unread; /* What the protocol left. */
    size_t sent;     /* Of `out`. */
    bool is_paused;
    bool has_ended;
    unsigned holds;
    struct claim descriptor;
    GList link;
    struct task freeing;
};

/* Takes over `fd` and the claim on it. Without that claim, give the `refusal`. */
void connection_open(struct port *port, int fd, struct claim descriptor, const char *refusal);

/* Sends `out`, now or as the client takes it. */
void connection_send(struct connection *connection);

void connection_pause(struct connection *connection);

/* It may call `take`, so do not call it from there. */
void connection_resume(struct connection *connection);

/* Sends `out`, and then closes in good order: by its deadline, but with at least a few seconds. */
void connection_finish(struct connection *connection);

/* Closes at once. The memory lasts to the end of the turn. */
void connection_close(struct connection *connection);

/* Whether the protocol may still use it. The calls above do nothing otherwise. */
static inline bool connection_is_open(const struct connection *connection)
{
    return connection->state <= CONNECTION_OPEN;
}

/* Keeps its memory and its descriptor past a close, for work that is under way. */
void connection_hold(struct connection *connection);
void connection_release(struct connection *connection);

/* Serves a spare after all. The caller must bound how many it does that for. */
void connection_admit(struct connection *connection);

/* Acts on a deadline that has passed. */
void connection_check_time(struct connection *connection);

#endif
