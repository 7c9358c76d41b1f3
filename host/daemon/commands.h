/* The commands that come over the Unix socket. */
#ifndef HOST_DAEMON_COMMANDS_H
#define HOST_DAEMON_COMMANDS_H

#include "daemon/daemon.h"

/* Runs the command in `line`, and writes its reply to `fd`. */
void commands_run(const char *line, int fd, void *daemon);

/* tail.c: sends the new events that match, until the client or the daemon goes.
 * Either text may be empty. */
bool tail_run(struct daemon *daemon, const char *on, const char *when, int fd, GError **error);

#endif
