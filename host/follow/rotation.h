/* The names that logrotate and its like give to files. */
#ifndef HOST_FOLLOW_ROTATION_H
#define HOST_FOLLOW_ROTATION_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The path before the rotation: app.log for app.log.1, app.log-20270131.gz or app.log.gz.
 * NULL if it has no such ending. Free it. */
char *rotation_origin(const char *path);

/* Whether `name` is one of those for `origin`, or has its number before the extension,
 * as app.1.log has. That may as well be another program's file. */
bool rotation_may_be_of(const char *name, const char *origin);

/* Whether `name` is `origin` with an ending that people give old files, as in app.log.bak.gz. */
bool rotation_is_by_hand(const char *name, const char *origin);

/* Whether the two agree up to the first dot of `origin`. */
bool rotation_shares_stem(const char *name, const char *origin);

struct rotation {
    char *path;
    uint64_t inode;
    int64_t modified_ns;
};

/* An array of the rotations of `path` in its folder that were last modified at `since_ns` or
 * later, the newest first. The file with `inode` may have any name with the same stem. */
GArray *rotation_list(const char *path, uint64_t inode, int64_t since_ns);

#endif
