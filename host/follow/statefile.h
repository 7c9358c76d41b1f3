/* The file `followed` in the state folder, in version 2: a line that names the format,
 * then batches. Each has a length, a CRC and a GVariant, and holds what has changed since
 * the one before. The first holds everything, and the file is written anew once the rest
 * outweigh it. A torn last batch is ignored.
 */
#ifndef HOST_FOLLOW_STATEFILE_H
#define HOST_FOLLOW_STATEFILE_H

#include "follow/knowledge.h"

struct statefile {
    char *path;
    uint64_t size; /* 0 if the next save must write it anew. */
    uint64_t first_size;
};

/* Also reads version 1, which the next save replaces. */
bool statefile_load(struct statefile *statefile, struct knowledge *known, GError **error);

bool statefile_is_behind(const struct knowledge *known);

/* Positions are saved as far as they are synced. */
bool statefile_save(struct statefile *statefile, struct knowledge *known, GError **error);

#endif
