#ifndef HOST_BASE_PATHS_H
#define HOST_BASE_PATHS_H

#include <glib.h>
#include <stdbool.h>

/* The path of a file that ships with the host, such as "plugins/jsonl.so":
 * beside the binary in a build tree, under lib/signalbus when installed. Free it. */
char *paths_bundled(const char *name);

/* Fails if the build left out the bundled file at `path`, and names the library that it lacked. */
bool paths_check_built(const char *path, GError **error);

#endif
