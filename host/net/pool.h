/* Threads for work that would hold the loop up. They start as they are needed.
 * Any thread may call these.
 *
 * GLib's pool would do, but ThreadSanitizer cannot see its locks.
 */
#ifndef HOST_NET_POOL_H
#define HOST_NET_POOL_H

#include "net/task.h"

#include <stdbool.h>

struct pool;

struct pool *pool_new(unsigned most_threads);

/* Waits for the tasks that are left. Takes NULL. */
void pool_free(struct pool *pool);

/* Tasks start in order. False if the pool has no thread, and cannot get one. */
bool pool_add(struct pool *pool, struct task *task, void (*run)(struct task *task));

#endif
