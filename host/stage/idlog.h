/* Keeps the keys of recent ids on disk, since the journal may drop their events
 * before the de-duplication window has passed. Two files take turns, each with
 * up to a window of keys. For one thread at a time. */
#ifndef HOST_STAGE_IDLOG_H
#define HOST_STAGE_IDLOG_H

#include "stage/seen.h"

#include <glib.h>

struct idlog;

/* Adds the stored keys to `seen`. `*covered` is the offset up to which the log
 * has the keys of that journal; the rest are still in the journal itself. */
struct idlog *idlog_open(const char *folder, const char *name, uint64_t window,
                         uint64_t journal_identity, struct seen *seen, uint64_t *covered,
                         GError **error);
void idlog_close(struct idlog *log);

/* Appends and syncs an array of sb_key, which takes the log up to `covered`. */
bool idlog_append(struct idlog *log, const GArray *keys, uint64_t covered, GError **error);

#endif
