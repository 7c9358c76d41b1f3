/* The text of a regular file, whether or not it is compressed. */
#ifndef HOST_FOLLOW_VIEW_H
#define HOST_FOLLOW_VIEW_H

#include "input/decompressor.h"

#include <glib.h>
#include <sys/stat.h>

enum {
    SAMPLE_BYTES = 512
};

struct view {
    int fd;
    struct stat info;           /* From before any read, so that it covers no unseen change. */
    char opening[SAMPLE_BYTES]; /* The file's first bytes, as they were at first. */
    size_t opening_len;
    bool is_short;                     /* The opening is all of its text. */
    struct decompressor *decompressor; /* NULL for a plain file. */
    uint64_t decompressor_offset;
    int error; /* The errno of a read that failed, or 0. */
};

/* Takes over `fd`. Given -1, the view is empty and has errno as its error.
 * A short plain file is seen as it is now: what follows may show it to be compressed. */
struct view view_open(int fd);
void view_close(struct view *view);

#define AUTO_VIEW __attribute__((cleanup(view_close))) struct view

/* Fewer than `len` bytes at the end, or after an error. Going back in a compressed
 * file expands it again from its start. */
size_t view_read(struct view *view, char *text, size_t len, uint64_t offset);

/* A checksum of the bytes that the first `length` start and end with: a quick test of
 * whether the file still holds them. False if it is shorter. Samples are stored. */
bool view_sample(struct view *view, uint64_t length, uint32_t *sample);
bool view_has_sample(struct view *view, uint64_t length, uint32_t sample);

bool view_was_rewritten(const struct view *view);

#endif
