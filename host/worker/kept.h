/* Lines that a file and its rotations hold past their last commit, and that the host may not
 * cut: after a restore, a power cut, or from another writer. If the plugin writes one of them
 * again, it is left out, once for each time that it is there.
 */
#ifndef HOST_WORKER_KEPT_H
#define HOST_WORKER_KEPT_H

#include "event/event.h"
#include "follow/view.h"

enum {
    KEPT_MOST_LINES = 4000000
};

struct kept_lines;

/* It takes up to `most` lines. Its messages start with `name`. */
struct kept_lines *kept_new(const char *name, uint64_t most);
void kept_free(struct kept_lines *kept);

/* Adds a file's whole lines from an offset on, and returns how many bytes it has read. */
uint64_t kept_read(struct kept_lines *kept, struct view *view, uint64_t from);
uint64_t kept_count(const struct kept_lines *kept);

/* Call it after the last read. The first `passed` lines may have come again already, so they
 * are left out only for an event that they name, by its id or by a time of its own. */
void kept_begin(struct kept_lines *kept, uint64_t passed);

/* Takes those that are there out of the lines of `text` from `start` on, which were written for
 * `event`, or else by a flush. `is_backlog` if the journal had it when the lines were found. */
void kept_leave_out(struct kept_lines *kept, GString *text, size_t start, const struct event *event,
                    bool is_backlog);

/* How many lines there are up to the furthest that has come again. */
uint64_t kept_passed(const struct kept_lines *kept);

/* Whether none has come for so long that no more are expected. */
bool kept_is_stale(const struct kept_lines *kept);

#endif
