/* Errors for people: a GError whose message says it all. */
#ifndef HOST_BASE_ERROR_H
#define HOST_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Both return false, so that a caller can return the result. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds ": " and the text for errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
