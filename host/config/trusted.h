/* Opens the files that decide what the host runs and whom it lets in. */
#ifndef HOST_CONFIG_TRUSTED_H
#define HOST_CONFIG_TRUSTED_H

#include <glib.h>

/* Opens a regular file to read, and refuses one that any user may write to. */
int config_open_trusted(const char *path, GError **error);

/* The whole of such a file, which must be UTF-8 and at most `most_kib`. The error's code is
 * errno's, and it quotes nothing of the content. Free the result. */
char *config_read_trusted(const char *path, size_t most_kib, GError **error);

#endif
