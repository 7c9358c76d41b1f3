/* The text of a file or a pipe, which may be compressed. For one thread at a time. */
#ifndef HOST_INPUT_FILE_TEXT_H
#define HOST_INPUT_FILE_TEXT_H

#include "input/decompressor.h"

#include <glib.h>

struct file_text {
    const char *name; /* For messages. */
    int fd;
    bool has_begun;
    struct decompressor *decompressor; /* Of a regular file, it is there from the start. */
    bool is_regular;
    uint64_t start; /* Where a regular file stood when it was opened, and what it had left. */
    uint64_t size;
};

/* "-" is stdin. Close it even if this fails. */
bool file_text_open(struct file_text *file, const char *name, GError **error);
void file_text_close(struct file_text *file);

/* As read(). */
ssize_t file_text_read(void *file, char *text, size_t len);

#endif
