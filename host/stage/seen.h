/* The keys of the latest events that had ids, in about twelve bytes each.
 *
 * A key is known by 55 bits and by its place in the table, so a new one is
 * mistaken for an old one about once in 10^15 times. For one thread at a time.
 */
#ifndef HOST_STAGE_SEEN_H
#define HOST_STAGE_SEEN_H

#include <signalbus/event.h>
#include <stdbool.h>

struct seen;

/* Remembers at least the last `window` keys, and at most 2% and 64 more. NULL
 * if there is not the memory for it. */
struct seen *seen_new(uint64_t window);
void seen_free(struct seen *seen);

/* Starts to load the key's part of the table, for a call that is soon to come. */
void seen_prefetch(const struct seen *seen, sb_key key);

bool seen_has(const struct seen *seen, sb_key key);

/* False if the key is there already. */
bool seen_add(struct seen *seen, sb_key key, int64_t now_ns);
void seen_remove(struct seen *seen, sb_key key);

uint64_t seen_count(const struct seen *seen);

/* When the oldest key was added; 0 if there is none. */
int64_t seen_oldest_ns(const struct seen *seen);

#endif
