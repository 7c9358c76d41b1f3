/* A client that writes events to the Unix socket. For the loop's thread only.
 *
 * It may never read a reply, so it is not refused when the journal or
 * max_buffered is full: it is not read, and so has to wait.
 */
#ifndef HOST_SERVER_SOCKET_EVENTS_H
#define HOST_SERVER_SOCKET_EVENTS_H

#include "server/receipt.h"
#include "server/server.h"

struct socket_events;

struct socket_events *socket_events_new(struct connection *connection);

/* Takes NULL. */
void socket_events_free(struct socket_events *events);

void socket_events_take(struct socket_events *events, sb_str data);

/* The receipt follows, once all is synced. */
void socket_events_end(struct socket_events *events);

/* For when the connection's deadline has passed, or it has to yield. */
void socket_events_check_time(struct socket_events *events);

#endif
