/* Tells whether a file is an edited form of what its path held before. */
#ifndef HOST_FOLLOW_EDIT_H
#define HOST_FOLLOW_EDIT_H

#include "follow/content.h"

/* Whether a rotation, or another followed file, has all of it. */
bool edit_was_rotated(const struct content *before);

/* If the file has the last lines of `before`, or lines with their times, gives the place up to
 * which it was delivered. */
bool edit_find_position(const struct content *before, struct view *view, struct point *position);

/* For a file that starts as `before` did, up to `shared`. If that is most of it, gives the place
 * after the last line that is known to be unchanged. */
bool edit_find_last_unchanged(const struct content *before, struct view *view, struct point shared,
                              struct point *position);

#endif
