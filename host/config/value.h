/* Turns an option's text into a value of its declared type. */
#ifndef HOST_CONFIG_VALUE_H
#define HOST_CONFIG_VALUE_H

#include "config/section.h"

#include <signalbus/option.h>
#include <signalbus/value.h>
#include <stdbool.h>

/* Replaces ${VAR} and ${file:PATH}, either of which may end in :-default; $${ stands for ${.
 * A file is read once, and the section remembers what it held. Free the result. */
char *value_expand(const struct section *section, const char *text, GError **error);

/* Reads every file that the section names now, so that all who use it see the same. */
void value_read_files(const struct section *section);

/* Where the character that has this index after value_expand() comes from. */
const char *value_find_typed(const struct section *section, const char *text, long index);

/* On success the caller frees `value->text.ptr`. A path is made absolute from
 * the section's folder. The error says what was expected, and quotes only a list of types. */
bool value_parse(const sb_option *option, const char *text, const struct section *section,
                 sb_value *value, GError **error);

/* A word for the option's type, such as "duration", or its choices. */
const char *value_type_name(const sb_option *option);

#endif
