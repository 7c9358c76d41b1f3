/* Lines on their way to a stderr that may block. A thread writes them, so that
 * the descriptor, which other processes share, can stay as it is. */
#ifndef HOST_BASE_LOG_QUEUE_H
#define HOST_BASE_LOG_QUEUE_H

#include <glib.h>
#include <stdbool.h>

bool log_queue_start(GError **error);

/* Takes a copy of whole lines, or counts them as dropped. False if the queue was never started. */
bool log_queue_add(const char *lines);

#endif
