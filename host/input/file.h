/* One input of `signalbus run`: a file, or a pipe such as stdin.
 *
 * Its events get keys from the content up to them, so that reading the same
 * file again, or the same file after it has grown, gives the same keys. An
 * event without a time could well recur in another file, so its key depends on
 * the whole file and, from a pipe, is unique.
 */
#ifndef HOST_INPUT_FILE_H
#define HOST_INPUT_FILE_H

#include "input/stream.h"

struct input_file {
    struct stream stream;
    const char *name;
    int fd;
    uint64_t start;
    uint64_t size; /* What a regular file had left when it was opened; 0 for a pipe. */
    uint64_t read;

    uint64_t chain;
    uint64_t ordinal;
    uint64_t whole_hash; /* 0 until it is needed. */
};

/* "-" is stdin. */
bool input_file_open(struct input_file *file, const char *name, GError **error);
void input_file_close(struct input_file *file);

/* Called before each read, by one thread at a time. False ends the reading. */
typedef bool (*input_gate)(const struct input_file *file, void *data);

/* Journals the file's events in order. Bad ones are logged and counted in `stream`. */
bool input_file_read(struct input_file *file, struct intake *intake, input_gate gate, void *data,
                     GError **error);

#endif
