/* The last lines of a content. Checkpoints sum a text from its start, so only these can show
 * how far a file was read once its earlier lines have been edited or trimmed. */
#ifndef HOST_FOLLOW_ENDING_H
#define HOST_FOLLOW_ENDING_H

#include "follow/survey.h"

enum {
    ENDING_LINES = 16
};

/* Of lines that are not empty, the oldest first. They are stored. */
struct ending {
    uint64_t lines[ENDING_LINES]; /* Hashes. */
    uint64_t times[ENDING_LINES]; /* The digits of each one's first time, or 0. */
    size_t count;
};

/* What a file must have of an ending. */
enum ending_need {
    NEEDS_ALL_LINES,
    NEEDS_MOST_LINES,
    NEEDS_ANY_LINES,
    NEEDS_MOST_TIMES,
};

/* For a text that has grown from the offset `from` to `to`. */
void ending_extend(struct ending *ending, struct view *view, uint64_t from, uint64_t to);

/* Whether most of its lines show a time, and whether two of those times differ. */
bool ending_is_timed(const struct ending *ending);
bool ending_spans_time(const struct ending *ending);

/* The place after the ending in the file's first `reach` bytes, or zeros. A file that starts
 * with the ending's last lines needs no more of them. The point has no sum. */
struct point ending_find(const struct ending *ending, struct view *view, uint64_t reach,
                         enum ending_need need);

/* The last line end that is not past `offset`, also without a sum. */
struct point ending_line_before(struct view *view, uint64_t offset);

#endif
