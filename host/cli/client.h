/* Talks to a running daemon over its Unix socket. */
#ifndef HOST_CLI_CLIENT_H
#define HOST_CLI_CLIENT_H

#include "cli/cli.h"

#include <stdio.h>

/* NULL, with the reason logged and `*status` set, if there is no daemon to talk to. */
FILE *client_connect(const struct invocation *invocation, int *status);

/* Sends a command, whose words end with NULL, and returns the stream of its reply. NULL,
 * with the reason logged and `*status` set, unless it is accepted. */
FILE *client_start(const struct invocation *invocation, const char *const *words, int refused,
                   int *status);

/* Sends a command, whose words end with NULL, and prints its reply: at most
 * `most_lines` of it, unless that is 0. A refusal gives the status `refused`. */
int client_command(const struct invocation *invocation, const char *const *words, int most_lines,
                   int refused);

#endif
