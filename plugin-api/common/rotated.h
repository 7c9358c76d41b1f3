/* Finds files that logrotate or the like has renamed. */
#ifndef COMMON_ROTATED_H
#define COMMON_ROTATED_H

#include <stdbool.h>
#include <stdint.h>

/* Whether `path` no longer leads to the regular file with that inode. */
bool rotated_away(const char *path, uint64_t inode);

/* The present path of the file that `path` led to, if it is still in that
 * folder; otherwise NULL. An inode can be used again, so check the content. Free it. */
char *rotated_find(const char *path, uint64_t inode);

/* The same, among the names that start with `prefix` rather than with the stem of `path`. */
char *rotated_find_by_prefix(const char *path, uint64_t inode, const char *prefix);

#endif
