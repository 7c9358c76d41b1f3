/* A long-lived process, which reads lines on stdin and answers each on descriptor 3. */
#ifndef EXEC_SCRIPT_H
#define EXEC_SCRIPT_H

#include "group.h"

/* Starts as all zeros but for the first three members. */
struct script {
    const sb_host *host;
    const struct command *command;
    struct group *group;
    struct member member;
    int input;
    int answers;
    GString *heard; /* Answers that were read, */
    size_t taken;   /* and how many of their bytes are dealt with. */
    sb_str unsent;  /* Of the lines last given to script_send(), */
    size_t sent;    /* and how many of their bytes are in the pipe or read. */
    bool has_answered;
};

/* What script_listen() found. All but the first leave the process ended. */
enum outcome {
    OUTCOME_ANSWER, /* `*status` is its answer. */
    OUTCOME_GONE,   /* It ended after earlier answers, without reading on. */
    OUTCOME_UNREAD, /* It broke down, or hung, before it read what it was sent. */
    OUTCOME_BROKE,  /* It broke down, or hung, having read some of it. */
};

/* Starts the process unless it runs. SB_RETRY if it cannot. */
sb_status script_start(struct script *script);

/* Has script_listen() send `lines`, which must live until each is answered. */
void script_send(struct script *script, sb_str lines);

/* Waits for the answer to the next line, which ends `line_end` bytes into those that were given.
 * The cause of all but an answer of SB_OK is recorded. */
enum outcome script_listen(struct script *script, size_t line_end, sb_status *status);

/* Closes stdin and lets the process end. SB_FAIL if it does not end well. */
sb_status script_finish(struct script *script);

#endif
