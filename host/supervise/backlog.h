/* What an operator can do to a stopped instance's position. */
#ifndef HOST_SUPERVISE_BACKLOG_H
#define HOST_SUPERVISE_BACKLOG_H

#include "supervise/instance.h"

/* Each gives the number of events that it concerns, wanted by the plugin or not. */

/* Moves to the journal's end. What is passed over can be had as history. */
bool backlog_skip(struct instance *instance, uint64_t *count, GError **error);

/* Sends the set-aside events again. */
bool backlog_replay_aside(struct instance *instance, uint64_t *count, GError **error);

/* Sends the kept events that arrived at or after `since_ns` and that the
 * instance never had: those older than it, and those skipped. */
bool backlog_replay_history(struct instance *instance, int64_t since_ns, uint64_t *count,
                            GError **error);

#endif
