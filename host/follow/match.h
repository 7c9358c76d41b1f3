/* Compares a file with the contents that are known. */
#ifndef HOST_FOLLOW_MATCH_H
#define HOST_FOLLOW_MATCH_H

#include "follow/files.h"

enum relation {
    RELATION_NONE,
    RELATION_ALIKE, /* It starts as the content does, at least up to a checkpoint. */
    RELATION_FORK,  /* It has all that the content had before this round, then other text. */
    RELATION_WHOLE, /* It has all of the content, and maybe more. */
    RELATION_PART,  /* All of it is the start of the content. */
};

struct match {
    enum relation relation;
    struct content *content;
    struct point shared;
    bool is_presumed; /* See struct followed. */
};

/* The content that the file has most of. It reads no further than it must. */
struct match match_any(const struct catalog *catalog, struct view *view, uint64_t round);

/* For a file that is known to have `content` up to `start`. */
struct match match_one(struct content *content, struct view *view, struct point start);

/* The end of the last line that the file shares with the content, as far as that can be told. */
struct point match_last_shared(struct match match, struct view *view);

/* The content from version 1 of the state file that fits the file best, or NULL. */
struct content *match_unsurveyed(const struct catalog *catalog, const struct followed *file,
                                 struct view *view);

#endif
