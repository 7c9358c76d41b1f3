/* The daemon's Unix socket, with a thread for each client.
 *
 * A client sends events in any form, and gets a receipt when it shuts its side
 * down. Or it sends one line: COMMAND_MARK and the command's words, quoted as
 * for a shell. The reply starts with a line that is "ok", or an error.
 */
#ifndef HOST_DAEMON_LISTENER_H
#define HOST_DAEMON_LISTENER_H

#include "daemon/daemon.h"

#define COMMAND_MARK "!"
#define COMMAND_OK "ok\n"

struct listener *listener_start(struct daemon *daemon, GError **error);

/* Waits for the clients' threads. Takes NULL. */
void listener_stop(struct listener *listener);

/* commands.c: runs the command in `line`, and writes its reply to `fd`. */
void commands_run(struct daemon *daemon, const char *line, int fd);

/* tail.c: sends the new events that match, until the client or the daemon goes.
 * Either text may be empty. */
bool tail_run(struct daemon *daemon, const char *on, const char *when, int fd, GError **error);

#endif
