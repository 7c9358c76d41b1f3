/* Lines that a file holds past its last commit, and that the host may not cut:
 * after a restore, a power cut, or from another writer. If the plugin writes
 * one of them again, it is left out, once for each time that it is there.
 */
#ifndef HOST_WORKER_KEPT_H
#define HOST_WORKER_KEPT_H

#include <glib.h>
#include <signalbus/event.h>
#include <stdbool.h>

struct kept_lines;

struct kept_lines *kept_new(void);
void kept_free(struct kept_lines *kept);

/* Remembers the whole lines between two offsets of a file, up to four million in all.
 * `is_current` is false for a file that was rotated away. */
void kept_read(struct kept_lines *kept, int fd, uint64_t from, uint64_t end, bool is_current);

/* Takes those that are there out of the lines of `text` from `start` on. Given an
 * `event`, it takes only lines that name it by its id or by a time of its own. */
void kept_leave_out(struct kept_lines *kept, GString *text, size_t start, const sb_event *event);

/* The end of the furthest line in the current file that has come again; 0 if none. */
uint64_t kept_reached(const struct kept_lines *kept);

/* Whether none has come for so long that no more are expected. */
bool kept_is_stale(const struct kept_lines *kept);

#endif
