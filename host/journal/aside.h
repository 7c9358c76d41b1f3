/* An instance's set-aside file: batches of one event each, which keep their
 * `seq` and key. Only the part that a cursor has committed counts. */
#ifndef HOST_JOURNAL_ASIDE_H
#define HOST_JOURNAL_ASIDE_H

#include "journal/cursor.h"

/* Adds the event to `pending`, the bytes that end the file, and counts it in `progress`. */
void aside_add(GString *pending, struct progress *progress, struct event *event);

/* Writes `pending` out, syncs it and empties it. */
bool aside_write(GString *pending, const struct progress *progress,
                 const struct cursor_files *files, GError **error);

#endif
