/* The duties of process 1, which signalbus is in a container. */
#ifndef HOST_BASE_REAPER_H
#define HOST_BASE_REAPER_H

/* As process 1, forks and returns in the child. The parent collects every orphan, passes signals
 * on, and exits with the child's status. The host itself could not wait for just any process,
 * since that would take the statuses of its workers and of plugins' children.
 * Call it while there is one thread. */
void reaper_start_if_first(void);

#endif
