/* A text that was seen in a followed file, and how much of it was delivered. It belongs
 * to no file: any number may hold it, whole or from its start up to some line. */
#ifndef HOST_FOLLOW_CONTENT_H
#define HOST_FOLLOW_CONTENT_H

#include "follow/ending.h"

enum {
    /* So many lines without times may be a header that several files start with. */
    MOST_HEADER_LINES = 32
};

/* Where decoding goes on. */
struct position {
    uint64_t offset;
    uint64_t lines;
    bool in_array;
    GBytes *format_state; /* What else the decoder must remember, or NULL. */
    bool is_private; /* That may hold what a transform hides, so FORMAT_STATE_WITHHELD is stored. */
};

/* Stands for a state that has to be worked out again from the content's start. */
#define FORMAT_STATE_WITHHELD "withheld"

void position_assign(struct position *to, const struct position *from);

struct content {
    /* Random. Its events get keys from this and their offsets, so what a crash makes
     * us read again is dropped, though the position is saved only now and then. */
    uint64_t seed;
    uint64_t serial; /* Greater for one that a file held more recently. */
    GArray *checkpoints;
    struct point end; /* Of all that was seen. */
    struct ending ending;
    struct position appended;
    struct position synced;

    struct followed *holder;  /* A file that has all of it. NULL while it is lost. */
    char *home;               /* The path at which it first appeared. */
    struct point earlier_end; /* As it was before the round `earlier_round`. */
    uint64_t earlier_round;

    /* Version 1 of the state file had no checkpoints. Until a file is found that fits
     * these two and `home`, `end` is zero. */
    uint64_t old_inode;
    uint32_t old_sample; /* At `synced`. */
};

struct catalog {
    GHashTable *by_seed;
    GHashTable *by_opening; /* The sum at a first checkpoint, to an array of contents. */
    GPtrArray *unsurveyed;  /* Those from version 1. */
    GHashTable *unsaved;    /* A set of contents. */
    uint64_t serial;
};

void catalog_init(struct catalog *catalog);
void catalog_clear(struct catalog *catalog);

/* An empty one, if the seed is new. */
struct content *catalog_get(struct catalog *catalog, uint64_t seed);

/* Takes over `checkpoints`, which must begin as the content's own do. */
void catalog_set_end(struct catalog *catalog, struct content *content, struct point end,
                     GArray *checkpoints);

/* Notes that it must be saved. */
void catalog_touch(struct catalog *catalog, struct content *content);

/* Of the contents that no file holds, forgets all but the `most` latest. `held` is
 * the set of those that files hold a part of. */
void catalog_trim(struct catalog *catalog, GHashTable *held, guint most);

#endif
