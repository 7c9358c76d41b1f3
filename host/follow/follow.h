/* A thread that reads the files which `follow` in [host] names, as they grow. */
#ifndef HOST_FOLLOW_FOLLOW_H
#define HOST_FOLLOW_FOLLOW_H

#include "input/intake.h"

struct follower;

struct follow_setup {
    struct intake *intake;
    struct quota *descriptors; /* Each file takes one. */
    const char *state_dir;
    uint64_t dedup_window;
};

/* It copies the patterns. */
struct follower *follower_start(const struct follow_setup *setup, char **patterns, GError **error);
void follower_set_patterns(struct follower *follower, char **patterns);

uint64_t follower_file_count(const struct follower *follower);

/* No ticket may wait for room any more. Both take NULL. */
void follower_stop(struct follower *follower);
void follower_free(struct follower *follower);

#endif
