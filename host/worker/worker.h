/* Runs one plugin instance: the same code in a child process or in a thread. */
#ifndef HOST_WORKER_WORKER_H
#define HOST_WORKER_WORKER_H

#include "worker/control.h"

/* Does the job in `control->orders`, and ends with LINK_END. It closes none of
 * the descriptors that the orders name. */
void worker_run(struct control *control);

/* The main() of a child, which is the host's own binary run again. */
int worker_main(int control_fd);

#endif
