/* Reads a file of NAME=value lines by the rules of systemd's EnvironmentFile=. */
#ifndef HOST_CONFIG_ENV_FILE_H
#define HOST_CONFIG_ENV_FILE_H

#include <glib.h>
#include <stdbool.h>

/* Sets each variable in this process, and logs the lines that systemd ignores. No message quotes
 * the file. The error's code is errno's. Call it while there is one thread. */
bool env_file_apply(const char *path, GError **error);

/* Likewise, but it sets only those that are not set, and says nothing of a bad or closed file. */
void env_file_fill_in(const char *path);

#endif
