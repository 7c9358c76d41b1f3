#include "follow/edit.h"

#include "follow/files.h"

enum {
    SPARE_REACH = 64 << 10 /* Beyond twice the old length, for what an edit may add. */
};

bool edit_was_rotated(const struct content *before)
{
    return !content_is_lost(before) && before->holder->role >= ROLE_ROTATED;
}

static uint64_t reach_of(const struct content *before)
{
    return 2 * before->end.offset + SPARE_REACH;
}

static struct point later(struct point a, struct point b)
{
    return a.offset >= b.offset ? a : b;
}

static struct point find_ending(const struct content *before, struct view *view)
{
    const struct ending *ending = &before->ending;

    /* After a rotation the file is more likely a successor whose lines are much the same. */
    if (edit_was_rotated(before))
        return ending_find(ending, view, reach_of(before), NEEDS_ALL_LINES);
    return later(ending_find(ending, view, reach_of(before), NEEDS_MOST_LINES),
                 ending_find(ending, view, reach_of(before), NEEDS_MOST_TIMES));
}

bool edit_find_position(const struct content *before, struct view *view, struct point *position)
{
    struct point end = find_ending(before, view);

    *position = end;
    if (end.offset > 0 && !before->holder && before->appended.offset < before->end.offset) {
        /* No other file is left to deliver these from. */
        uint64_t unread = before->end.offset - before->appended.offset;

        *position = ending_line_before(view, end.offset - MIN(end.offset, unread));
    }
    return end.offset > 0;
}

bool edit_find_last_unchanged(const struct content *before, struct view *view, struct point shared,
                              struct point *position)
{
    if (edit_was_rotated(before) || shared.lines <= MOST_HEADER_LINES ||
        shared.lines < before->end.lines / 2)
        return false;
    *position =
        later(shared, ending_find(&before->ending, view, reach_of(before), NEEDS_ANY_LINES));
    if (!before->holder && before->appended.offset < position->offset)
        *position = ending_line_before(view, before->appended.offset);
    return true;
}
