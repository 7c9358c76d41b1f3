/* Sends files to the daemon's socket. */
#ifndef HOST_CLI_SEND_H
#define HOST_CLI_SEND_H

#include <glib.h>
#include <stdbool.h>

/* Takes a file, a folder of logs, or "-" for stdin. */
bool send_path(int socket, const char *path, GError **error);

/* Tells the daemon that what follows is no part of what came before. */
bool send_file_start(int socket, const char *path, bool is_from_folder, GError **error);

#endif
