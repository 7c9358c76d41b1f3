/* The daemon's HTTP port, on libmicrohttpd with a thread for each connection.
 * A request simply blocks until its events are synced. */
#ifndef HOST_DAEMON_HTTP_H
#define HOST_DAEMON_HTTP_H

#include "daemon/daemon.h"

struct http *http_start(struct daemon *daemon, GError **error);

/* Lets requests that are being journalled get their answers first. Takes NULL. */
void http_stop(struct http *http);

const char *http_url(const struct http *http);

/* The library's timeout measures silence only, so a client that drips bytes
 * needs this. Call it about once a second. */
void http_cut_slow_clients(struct http *http);

#endif
