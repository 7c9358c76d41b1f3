/* A thread that reads the files which `follow` in [host] names, as they grow. Each line
 * counts once, whatever becomes of its file: see docs/follow.md. */
#ifndef HOST_FOLLOW_FOLLOW_H
#define HOST_FOLLOW_FOLLOW_H

#include "input/intake.h"

struct follower;

struct follow_setup {
    struct intake *intake;
    struct quota *descriptors;
    const char *state_dir;
    uint64_t dedup_window;
    /* The files that plugins write, to be freed. Called on the follower's thread. */
    char **(*output_paths)(void *data);
    void *data;
};

/* It copies the patterns. */
struct follower *follower_start(const struct follow_setup *setup, char **patterns, GError **error);
void follower_set_patterns(struct follower *follower, char **patterns);

uint64_t follower_file_count(const struct follower *follower);

/* The paths of files that may be rotations of followed ones, and are not read. Free them. */
char **follower_unread_files(struct follower *follower);

/* No ticket may wait for room any more. Both take NULL. */
void follower_stop(struct follower *follower);
void follower_free(struct follower *follower);

#endif
