/* The [transform NAME] sections of one config, compiled. Any thread may call these. */
#ifndef HOST_TRANSFORM_TRANSFORMS_H
#define HOST_TRANSFORM_TRANSFORMS_H

#include "config/config.h"

struct transforms;

/* Reads the sections and their tables, and writes nothing. The result may hold no transform. */
struct transforms *transforms_load(const struct config *config, GError **error);

/* Call it before the first event. If the transforms need a secret and the config has none, it
 * reads the one in the state folder, or makes it. */
bool transforms_open(struct transforms *transforms, GError **error);

struct transforms *transforms_ref(struct transforms *transforms);
void transforms_unref(struct transforms *transforms);

/* For a reload, before the first event: each goes on counting with its namesake in `old`. */
void transforms_continue(struct transforms *transforms, const struct transforms *old);

struct transform_status {
    char *name;
    uint64_t changed;
    uint64_t dropped;
};

/* An array of struct transform_status, in the config's order. It frees their names. */
GArray *transforms_statuses(const struct transforms *transforms);

/* What the transforms did to some events, which may yet be refused. NULL stands for nothing. */
struct transform_counts;

/* Adds them to the statuses, and returns the number of dropped events. */
uint64_t transform_counts_keep(const struct transform_counts *counts);
void transform_counts_free(struct transform_counts *counts);

#endif
