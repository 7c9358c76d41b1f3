/* One file that a plugin appends to. */
#ifndef HOST_WORKER_OUTPUT_H
#define HOST_WORKER_OUTPUT_H

#include "journal/cursor.h"

#include <signalbus/host.h>

struct sb_file {
    struct mark mark; /* Its path and, for a regular file of our own, where we stand in it. */
    int fd;
    bool is_regular;
    bool is_ours;  /* Regular, and not stdout or stderr: it can be synced and cut. */
    bool unsynced; /* Written to since the last commit. */
    GString *buffer;
    size_t remembered;
};

/* Whether `path` could be opened, without making it. */
bool output_probe(const char *path, GError **error);

/* Opens `file->mark.path`, or opens it again, and stands at its end. */
bool output_open(sb_file *file, bool durable, GError **error);

/* Whether the path leads to another file now, or the file was cut, as by logrotate. */
bool output_has_moved(const sb_file *file);

bool output_write(sb_file *file, GError **error);

/* Completes `file->mark` for what was written. */
bool output_sync(sb_file *file, bool durable, GError **error);

/* Cuts the marked file back to the mark, also if it was renamed since, unless
 * it no longer holds what was committed. */
void output_cut_to(const struct mark *mark);

#endif
