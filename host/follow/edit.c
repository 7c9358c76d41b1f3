#include "follow/edit.h"

#include "follow/files.h"

enum {
    SPARE_REACH = 64 << 10 /* Beyond twice the old length, for what an edit may add. */
};

bool edit_was_rotated(const struct content *before)
{
    const struct followed *holder = before->holder;

    return holder && !holder->displaced_ms && holder->role >= ROLE_ROTATED;
}

bool edit_find_position(const struct content *before, struct view *view, struct point *position)
{
    uint64_t reach = 2 * before->end.offset + SPARE_REACH;
    /* After a rotation the file is more likely a successor whose lines are much the same. */
    struct point end = ending_find(&before->ending, view, reach, edit_was_rotated(before));

    *position = end;
    if (end.offset > 0 && !before->holder && before->appended.offset < before->end.offset) {
        /* No other file is left to deliver these from. */
        uint64_t unread = before->end.offset - before->appended.offset;

        *position = ending_line_before(view, end.offset - MIN(end.offset, unread));
    }
    return end.offset > 0;
}
