/* One input of `signalbus run`: a file, or a pipe such as stdin.
 *
 * Its events get keys from the content up to them, so that reading the same
 * file again, or the same file after it has grown, gives the same keys. An
 * event without a time could well recur in another file, so its key depends on
 * the whole file and, from a pipe, is unique.
 */
#ifndef HOST_INPUT_FILE_H
#define HOST_INPUT_FILE_H

#include "input/file_text.h"
#include "input/reading.h"

struct input_file {
    struct stream stream;
    struct reading reading; /* Its size is what a regular file had left when it was opened. */
    struct file_text text;

    uint64_t chain;
    uint64_t ordinal;
    uint64_t whole_hash; /* 0 until it is needed. */
};

/* "-" is stdin. Bad events are logged. Even if this fails, `reading` is filled in; close it too. */
bool input_file_open(struct input_file *file, const char *name, bool is_from_folder,
                     GError **error);
void input_file_close(struct input_file *file);

#endif
