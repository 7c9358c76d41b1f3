/* The folders of instances that are not open. `parent` is the folder that holds them. */
#ifndef HOST_SUPERVISE_STORED_H
#define HOST_SUPERVISE_STORED_H

#include "worker/spec.h"

/* Whether a plugin has started there, and was not removed since. */
bool stored_is_in_use(const char *parent, const char *name);

/* The name under which this section last ran as it is now: its own, or one that none
 * of `specs` has. NULL if it is new or was edited. Free it. */
char *stored_find(const char *parent, const struct spec *spec, const GPtrArray *specs);

/* A removed instance's folder that has the new name is moved out of the way. */
bool stored_rename(const char *parent, const char *from, const char *to, GError **error);

/* Marks it as taken out of the config, so that it starts at the journal's end if it comes back. */
void stored_retire(const char *parent, const char *name);

#endif
