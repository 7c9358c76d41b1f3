/* One file that a plugin appends to.
 *
 * Before each write, the worker notes in the instance's `writes` file what it is
 * about to add. Only what that note accounts for is ever cut off again. The note
 * is not synced: without it the lines stay, and kept.h keeps them from doubling.
 */
#ifndef HOST_WORKER_OUTPUT_H
#define HOST_WORKER_OUTPUT_H

#include "worker/control.h"
#include "worker/kept.h"

#include <signalbus/host.h>

struct sb_file {
    struct mark mark; /* Its path and, for a regular file of our own, where we stand in it. */
    int fd;
    bool is_regular;
    bool is_ours;  /* Regular, and not stdout or stderr: it can be synced and cut. */
    bool unsynced; /* Written to since the last commit. */
    bool was_created;
    bool may_end_mid_line;
    bool is_shared; /* Another writer has added to it since the last commit. */
    uint64_t end;   /* Its size after our last write. */
    GString *buffer;
    size_t remembered;
    struct kept_lines *kept; /* NULL if there are none. */
};

/* A file's place in the instance's `writes` file. */
struct note_place {
    int fd;
    unsigned number;
};

enum {
    NOTED_BYTES = 64
};

struct write_note {
    uint64_t inode;
    uint64_t committed; /* From this length on, all is uncommitted and ours, */
    uint64_t start;     /* and the last write was to go from here */
    uint64_t end;       /* to here. */
    char first_bytes[NOTED_BYTES];
};

/* Whether `path` could be opened, without making it. */
bool output_probe(const char *path, GError **error);

/* Opens `file->mark.path`, or opens it again, and stands at its end. */
bool output_open(sb_file *file, bool durable, GError **error);

/* Whether the path leads to another file now, or the file was cut since the last commit. */
bool output_has_moved(const sb_file *file);

/* Stands at its end. */
bool output_find_end(sb_file *file, GError **error);

/* Whether the file has the bytes that led up to the point. */
bool output_has_point(struct view *view, const struct file_point *point);

/* A write that may wait for a reader runs under the timeout, through `control`. */
bool output_write(sb_file *file, struct note_place place, struct control *control, GError **error);

/* Completes `file->mark` for what was written. */
bool output_sync(sb_file *file, bool durable, GError **error);

/* Cuts the marked file back to the mark, also if it was renamed since, if the
 * note accounts for all that follows the mark. */
void output_cut_to(const struct mark *mark, struct note_place place);

/* Whether something other than a regular file is there, such as a pipe. */
bool output_is_special(const char *path);

#endif
