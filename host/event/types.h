/* Event types as users type them in a config or on a command line. */
#ifndef HOST_EVENT_TYPES_H
#define HOST_EVENT_TYPES_H

#include <glib.h>

/* The built-in or declared type that `name` is within a slip of, or NULL. */
const char *event_type_meant(const char *name);

/* Returns the type's name as events carry it; free it. A name within a slip of
 * a built-in or declared type is refused as misspelt, unless it is
 * written as custom:NAME. */
char *event_type_parse(const char *name, GError **error);

/* The same for a list with commas or spaces between, without repeats. */
char **event_types_parse(const char *list, GError **error);

#endif
