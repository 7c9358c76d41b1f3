/* The event types that the host and plugins declare, and their own fields.
 *
 * Declarations are text, as SB_EVENT_TYPES takes it. Those in force belong to
 * the thread, because workers that run as threads may be of different configs.
 */
#ifndef HOST_EVENT_DECLARED_H
#define HOST_EVENT_DECLARED_H

#include <glib.h>
#include <stdbool.h>

enum {
    DECLARED_MOST_BYTES = 64 << 10 /* For one plugin. */
};

/* Checks one plugin's declarations. */
bool declared_check(const char *declarations, GError **error);

/* Puts these in force on this thread, beside the host's own. NULL stands for none. */
void declared_use(const char *declarations);

/* The same for the worker of a plugin whose descriptor has `own`, or NULL.
 * False if those are wrong, or not among `declarations`, which come from the files. */
bool declared_use_for_plugin(const char *declarations, const char *own, GError **error);

/* The built-in types, and the declared ones. Both lists here end with NULL, and live for ever. */
const char *const *declared_types(void);

/* The own fields of a declared type; NULL for any other type. */
const char *const *declared_fields(const char *type);

/* Calls `visit` for each type in `declarations`, in order. */
void declared_each(const char *declarations,
                   void (*visit)(const char *type, char **fields, void *data), void *data);

#endif
