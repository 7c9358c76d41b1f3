/* All that the follower remembers across a restart. */
#ifndef HOST_FOLLOW_KNOWLEDGE_H
#define HOST_FOLLOW_KNOWLEDGE_H

#include "follow/outputs.h"

struct pattern {
    char *text;
    /* When it was first followed, by the clock of the file system. What was rotated
     * before then is history, and is not read. */
    int64_t since_ns;
};

struct knowledge {
    struct catalog catalog;
    struct files files;
    struct outputs outputs;
    GArray *patterns;
    char *state_dir;     /* With a slash at its end. */
    int64_t migrated_ns; /* When version 1 of the state file was last written, or 0. */
    bool settings_are_unsaved;
};

void knowledge_init(struct knowledge *known, const char *state_dir, struct quota *descriptors);
void knowledge_clear(struct knowledge *known);

/* If the patterns show that the installation has moved along with its state folder,
 * all paths move too. */
void knowledge_relocate(struct knowledge *known, const char *state_dir, char **patterns);

/* The content that a matching path held before its file left or was rewritten, or NULL. */
struct content *knowledge_content_before(const struct knowledge *known, const char *path);

/* New ones count from `now_ns`. True if any was removed. */
bool knowledge_set_patterns(struct knowledge *known, char **patterns, int64_t now_ns);

#endif
