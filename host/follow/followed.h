/* One followed file, known by its inode, so that a rename does not lose it.
 *
 * Its events get keys from their offsets. What a crash makes us read again is
 * then dropped as duplicates, though the position is saved only now and then.
 */
#ifndef HOST_FOLLOW_FOLLOWED_H
#define HOST_FOLLOW_FOLLOWED_H

#include "input/reading.h"

#include <sys/stat.h>

struct followed {
    /* Its source's seed is the file's generation: random, and new each time the
     * file is written afresh. */
    struct stream stream;
    char *path; /* Where it was last found. */
    uint64_t inode;
    int fd;

    uint32_t fingerprint; /* Of the bytes that `consumed` starts and ends with. */
    bool unsaved;         /* The generation is not on disk yet, so nothing may be read. */
    bool matched;         /* By a pattern, in the latest search. */
    int64_t active_ms;
};

/* Takes over `fd`. */
struct followed *followed_new(const char *path, int fd, const struct stat *info);
void followed_free(struct followed *file);

/* Starts again from the beginning if the file no longer holds what was read. */
void followed_verify(struct followed *file);

/* Journals up to `most` bytes, and returns how many once they are synced. If they
 * cannot be, it returns 0 and stands where it stood. */
uint64_t followed_step(struct followed *file, struct appender *appender, uint64_t most,
                       GError **error);

/* Refuses what is left of an event that will now never end. */
void followed_finish(struct followed *file, struct appender *appender);

/* `files` is an array of struct followed. Loading opens each file again, also
 * under the name that a rotation has given it since. */
bool followed_save(const GPtrArray *files, const char *path, GError **error);
bool followed_load(GPtrArray *files, const char *path, GError **error);

#endif
