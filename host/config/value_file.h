/* ${file:PATH}: a value that stands in a file of its own, as a secret does. */
#ifndef HOST_CONFIG_VALUE_FILE_H
#define HOST_CONFIG_VALUE_FILE_H

#include <glib.h>

/* The file's text without its last line end, or without the blank lines round its only line.
 * `fallback`, unless it is NULL, stands for a file that is absent or empty. Free the result. */
char *value_file_read(const char *path, const char *fallback, GError **error);

#endif
