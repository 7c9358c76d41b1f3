/* What a reload does to the instances. All of it needs the daemon's `reloading`. */
#ifndef HOST_DAEMON_PLAN_H
#define HOST_DAEMON_PLAN_H

#include "daemon/daemon.h"

/* All hold struct instance, but for `spare_specs`. */
struct plan {
    GPtrArray *wanted; /* In the new config's order. */
    GPtrArray *added;
    GPtrArray *removed;
    GPtrArray *replaced;    /* Also those that are only renamed. */
    GPtrArray *spare_specs; /* For each of `replaced`, the spec that it is not using. */
    GPtrArray *starting;    /* The replaced and the added. */
    GPtrArray *stopping;    /* The replaced and the removed. */
};

void plan_init(struct plan *plan);
void plan_clear(struct plan *plan);

/* The instance that goes on as it is under this spec, or NULL. */
struct instance *plan_find_unchanged(const struct daemon *daemon, const struct spec *spec);

/* False if a section was renamed and its old name given to another, which is ambiguous. */
bool plan_check_names(const struct daemon *daemon, const GPtrArray *specs, GError **error);

/* With `admin` held. Takes the specs out of `specs`, and opens the added instances. */
bool plan_make(struct plan *plan, struct daemon *daemon, GPtrArray *specs, GError **error);

/* Replaces one instance and nothing else. Takes over `spec`, and leaves `wanted` empty. */
void plan_make_restart(struct plan *plan, struct instance *instance, struct spec *spec);

/* Gives each replaced instance its other spec. */
void plan_swap_specs(const struct plan *plan);

#endif
