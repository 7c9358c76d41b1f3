#include "follow/edit.h"

#include "follow/files.h"

enum {
    SPARE_REACH = 64 << 10 /* Beyond twice the old length, for what an edit may add. */
};

bool edit_find_position(const struct content *before, struct view *view, struct point *position)
{
    const struct followed *holder = before->holder;
    /* After a rotation the file is more likely a successor whose lines are much the same. */
    bool was_rotated = holder && !holder->displaced_ms && holder->role >= ROLE_ROTATED;
    uint64_t reach = 2 * before->end.offset + SPARE_REACH;
    struct point end = ending_find(&before->ending, view, reach, was_rotated);

    *position = end;
    if (end.offset > 0 && !holder && before->appended.offset < before->end.offset) {
        /* No other file is left to deliver these from. */
        uint64_t unread = before->end.offset - before->appended.offset;

        *position = ending_line_before(view, end.offset - MIN(end.offset, unread));
    }
    return end.offset > 0;
}
