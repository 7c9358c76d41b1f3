/* The masks that have names. */
#ifndef HOST_TRANSFORM_READY_H
#define HOST_TRANSFORM_READY_H

#include "transform/regex.h"

/* Bits for what a text must have if it is to hold a match. */
enum {
    CLUE_AT_SIGN = 1,
    CLUE_DIGITS = 2,
    CLUE_KEY_PREFIX = 4,
    CLUE_ALL = 7
};

struct ready_mask {
    const char *name;
    const char *mark;
    unsigned clue;
    /* It has one of these two. `find` is as matcher_find(). */
    const char *pattern;
    bool (*find)(sb_str text, size_t from, struct range *found);
};

/* Ends with a null name. */
extern const struct ready_mask ready_masks[];

/* Which of the `wanted` clues the text has, also behind escapes. It may name too many. */
unsigned ready_clues(sb_str text, unsigned wanted);

#endif
