/* A process group that ends with the worker, however the worker ends.
 *
 * Its leader is a shell that waits for the end of a pipe which only the worker
 * holds, and then kills the group. Unlike PR_SET_PDEATHSIG, this reaches the
 * children's children. A process that calls setsid() is out of its reach.
 */
#ifndef EXEC_GROUP_H
#define EXEC_GROUP_H

#include "command.h"

#include <stdbool.h>
#include <sys/types.h>

/* Starts as all zeros. */
struct group {
    pid_t leader;
    int lifeline;
};

struct member {
    pid_t pid;
    int exit_fd; /* Readable once it has ended. */
};

/* Starts the command with `input` as stdin, `answers` as descriptor 3 unless it is -1, no other
 * descriptor past stderr, and every signal at its default. False with errno set on failure. */
bool group_start(struct group *group, const struct command *command, int input, int answers,
                 struct member *member);

/* True if the member ends within `ms`. */
bool group_await(const struct member *member, int64_t ms);

/* Sends SIGALRM to a member that hangs, and gives it a moment to print where. */
void group_alarm(const struct member *member, const struct command *command);

/* Kills the member if it still runs, and returns its wait status. */
int group_reap(struct member *member);

/* Kills all that is in the group. It can be used again. */
void group_end(struct group *group);

/* Records how a process ended as the cause of `status`, and returns that. */
sb_status group_blame(const sb_host *host, sb_status status, int wait_status);

#endif
