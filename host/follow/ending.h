/* The last lines of a content. Checkpoints sum a text from its start, so only these can show
 * how far a file was read once its earlier lines have been edited or trimmed. */
#ifndef HOST_FOLLOW_ENDING_H
#define HOST_FOLLOW_ENDING_H

#include "follow/survey.h"

enum {
    ENDING_LINES = 16
};

/* Hashes of lines that are not empty, the oldest first. They are stored. */
struct ending {
    uint64_t lines[ENDING_LINES];
    size_t count;
};

/* For a text that has grown from the offset `from` to `to`. */
void ending_extend(struct ending *ending, struct view *view, uint64_t from, uint64_t to);

/* The place after the ending in the file's first `reach` bytes, or zeros. It takes most of the
 * ending's lines, or with `needs_all` all of them, or else a file that starts with its last.
 * The point has no sum. */
struct point ending_find(const struct ending *ending, struct view *view, uint64_t reach,
                         bool needs_all);

/* The last line end that is not past `offset`, also without a sum. */
struct point ending_line_before(struct view *view, uint64_t offset);

#endif
