/* Finds $NAME in a value where ${NAME} was probably meant. */
#ifndef HOST_CONFIG_DOLLAR_H
#define HOST_CONFIG_DOLLAR_H

#include "config/section.h"

#include <signalbus/option.h>

/* Fails if the value names a variable that is set, and is of a kind that no shell will read.
 * `option` is the key's. */
bool dollar_check(const sb_option *option, const char *typed, GError **error);

/* Logs each such value of the section, since it may also be meant as it stands. */
void dollar_warn(const struct section *section);

#endif
