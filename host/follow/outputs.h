/* Knows the files that plugins write, under any name: by inode while they are
 * being written, and for ever by their first line. */
#ifndef HOST_FOLLOW_OUTPUTS_H
#define HOST_FOLLOW_OUTPUTS_H

#include "follow/files.h"

struct outputs {
    GHashTable *by_path;
    GArray *first_lines; /* Their sums. */
    bool is_unsaved;
};

void outputs_init(struct outputs *outputs);
void outputs_clear(struct outputs *outputs);

/* `paths` are those that plugins write now, with "-" for stdout. */
void outputs_refresh(struct outputs *outputs, char **paths);

bool outputs_have_inode(const struct outputs *outputs, struct file_id id);
bool outputs_have_first_line(const struct outputs *outputs, struct view *view);

#endif
