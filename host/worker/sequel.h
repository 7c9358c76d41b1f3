/* Finds all that was written after a point, in a file and its rotations, by content. */
#ifndef HOST_WORKER_SEQUEL_H
#define HOST_WORKER_SEQUEL_H

#include "worker/output.h"

struct sequel {
    uint64_t size;
    /* If no file has the point, this is all that was modified since, and may be older. */
    bool is_exact;
};

/* Adds its lines to `kept`, the oldest first. */
struct sequel sequel_read(const sb_file *file, const struct file_point *point,
                          struct kept_lines *kept);

#endif
