/* Reads gzip, zstd, xz or bzip2 from a descriptor, a piece at a time. Members that follow each
 * other read as one text. For one thread at a time. */
#ifndef HOST_INPUT_DECOMPRESSOR_H
#define HOST_INPUT_DECOMPRESSOR_H

#include <signalbus/base.h>
#include <stdbool.h>
#include <sys/types.h>

enum {
    DECOMPRESSOR_MAGIC_SIZE = 4
};

struct decompressor;

/* Whether the first bytes of a file are those of such a format. */
bool decompressor_knows(sb_str start);

/* Borrows `fd`, and copies `start`, which is what was already read from it. */
struct decompressor *decompressor_new(int fd, sb_str start);

/* Takes NULL. */
void decompressor_free(struct decompressor *decompressor);

/* As read(). It fails with ENODATA if the input ends within a member, and with
 * EBADMSG if it is damaged, once it has given all the text before that. */
ssize_t decompressor_read(struct decompressor *decompressor, char *text, size_t len);

/* As strerror(), but it says what those two mean here. */
const char *decompressor_strerror(int cause);

#endif
