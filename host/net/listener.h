/* A listening socket, which admits as many clients as there is room for.
 * For the loop's thread only. */
#ifndef HOST_NET_LISTENER_H
#define HOST_NET_LISTENER_H

#include "net/connection.h"

enum {
    /* Over the limits, so many clients at once can still be told why. Each listener
     * needs these descriptors, and two more, outside its quota. */
    LISTENER_SPARES = 24
};

struct listener {
    struct port port;
    struct watch watch; /* Its fd is -1 once it has stopped. */
    uint64_t most_connections;
    struct quota *descriptors;
    /* All that share those, with itself. Any may be NULL. */
    struct listener *const *peers;
    size_t peer_count;
};

/* Set the port, the limits and `watch.fd` first. It takes over what they own. */
void listener_start(struct listener *listener);

/* Call it a few times a second. */
void listener_tick(struct listener *listener);

/* Takes no more clients, and dismisses those that it has. */
void listener_stop(struct listener *listener);

void listener_close_all(struct listener *listener);

/* It counts the closed ones that are still held. */
unsigned listener_client_count(const struct listener *listener);

/* It must have stopped, and have no clients. */
void listener_clear(struct listener *listener);

#endif
