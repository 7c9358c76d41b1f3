/* Copies of files that the daemon may be writing. */
#ifndef HOST_BACKUP_COPY_H
#define HOST_BACKUP_COPY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct folders {
    const char *from;
    const char *to;
};

/* Copies at most `most` bytes of the file, privately and with its time. It does
 * nothing for a name that is missing, or is not a regular file. */
bool copy_file(struct folders folders, const char *name, uint64_t most, GError **error);

/* The same for all in the folder that `is_wanted` picks. */
bool copy_files(struct folders folders, bool (*is_wanted)(const char *name), GError **error);

#endif
