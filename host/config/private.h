/* What the configs that this process has loaded keep from plugins: variables and paths.
 * Nothing is ever forgotten, since a secret stays one when a reload removes its section.
 * Any thread may call these. */
#ifndef HOST_CONFIG_PRIVATE_H
#define HOST_CONFIG_PRIVATE_H

#include "config/section.h"

/* The variables that a section's values name, and those in its `env`. Unref the set. */
GHashTable *private_variables_of(const struct section *section);

/* The items of a section's `env`, unchecked. Free them. */
char **private_listed_variables(const struct section *section);

/* Notes the section's variables and its file. */
void private_add_section(const struct section *section);
bool private_has_variable(const char *name);

/* It takes NULL too, and the path need not exist. */
void private_add_path(const char *path);

/* All of them, with symbolic links resolved as they are now. Free them. */
char **private_paths(void);

#endif
