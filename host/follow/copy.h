/* Tells a copy that has gone its own way from a file that only starts alike. */
#ifndef HOST_FOLLOW_COPY_H
#define HOST_FOLLOW_COPY_H

#include "follow/match.h"

/* For a file that starts as a content does, and then differs: RELATION_FORK if the lines in
 * common were copied, and otherwise RELATION_ALIKE or RELATION_NONE. */
struct match copy_or_header(const struct followed *file, struct view *view, struct match match);

#endif
