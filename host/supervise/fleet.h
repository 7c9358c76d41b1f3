/* Operations on all the instances of a config. */
#ifndef HOST_SUPERVISE_FLEET_H
#define HOST_SUPERVISE_FLEET_H

#include "config/config.h"
#include "supervise/instance.h"

/* The most descriptors that the host holds for so many instances, also while all
 * restart or are reloaded at once. Those that a thread plugin opens itself are extra. */
size_t fleet_descriptors_needed(size_t instance_count);

/* An array of struct spec, which it frees; NULL on the first error. */
GPtrArray *fleet_read_specs(const struct config *config, GError **error);

/* The same, with a copy of each plugin's file. */
GPtrArray *fleet_load_specs(const struct config *config, GError **error);

/* Opens an instance for each spec, which it takes out of `specs`, and adds it to `instances`. */
bool fleet_open(GPtrArray *instances, const struct context *context, GPtrArray *specs,
                GError **error);

/* Starts all, and waits until each is ready. Unless `strict`, an instance that has run
 * before is not waited for: if it cannot start now, it is tried again. Edited sections
 * come last, so that a start that fails has passed no backlog through their new filters. */
bool fleet_start(const GPtrArray *instances, bool strict, GError **error);

/* Waits as instance_wait_ready() does, for one that is not strict a few seconds at most. */
bool fleet_wait_ready(const GPtrArray *instances, GError **error);

/* Stops all at once. False if a thread hangs, whose instance must then stay open. */
bool fleet_stop(const GPtrArray *instances, bool finished, int64_t deadline_ms);

#endif
