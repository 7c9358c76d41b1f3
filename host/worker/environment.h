/* Which of the host's variables a plugin gets. */
#ifndef HOST_WORKER_ENVIRONMENT_H
#define HOST_WORKER_ENVIRONMENT_H

#include "config/section.h"

/* The section's own variables and the ordinary ones, such as PATH. With `with_unused`, also
 * those that no section uses. Free it. */
char **environment_for(const struct section *section, bool with_unused);

/* Refuses an `env` that is not a list of names. */
bool environment_check_list(const struct section *section, GError **error);

/* Moves all but the ordinary variables out of /proc/PID/environ, which any process of the same
 * user can read. Call it before there are threads. */
void environment_conceal(void);

#endif
