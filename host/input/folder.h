/* A folder that is given in the place of a file. */
#ifndef HOST_INPUT_FOLDER_H
#define HOST_INPUT_FOLDER_H

#include <glib.h>
#include <stdbool.h>

/* Calls `visit` for each file at any depth whose name may be that of a log, in the order of
 * the names, until it returns false. Links to folders are not followed. It is an error if there
 * is no such file, or a folder cannot be read; the other folders are still visited. */
bool folder_each_log(const char *folder, bool (*visit)(const char *path, void *data), void *data,
                     GError **error);

#endif
