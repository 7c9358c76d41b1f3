/* Makes handlers concurrent only when one is slow. The process's one watcher
 * thread looks at all frames each millisecond. If a frame has not moved, it
 * starts a helper thread for the handlers that are left. The helper has a frame
 * too, so it is relieved in the same way. */
#ifndef BUS_WATCHER_H
#define BUS_WATCHER_H

#include "frame.h"

/* Count the buses that need the watcher. The last release ends its thread. */
void bus_watcher_retain(void);
void bus_watcher_release(void);

/* For the owner of an alerted frame: true if it is to run the handler that it
 * has just announced. False if helpers took it and the rest, and have finished. */
__attribute__((cold)) bool bus_watcher_consult(struct bus_frame *frame);

/* Forgets the parent's watcher thread. bus_frames_lock is held. */
void bus_watcher_after_fork(void);

#endif
