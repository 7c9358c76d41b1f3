/* The writer's side of a ledger file. Several stores may share one file. */
#ifndef LEDGER_STORE_H
#define LEDGER_STORE_H

#include "entry.h"

struct store;

/* Does not touch the file. `keep_ms` is 0 to keep entries for ever. */
struct store *store_new(const char *path, int64_t keep_ms);
void store_free(struct store *store);

/* Opens the file, unless it is open. The functions below do this too. */
bool store_open(struct store *store, GError **error);

/* Adds the entries that are not there yet, durably: all, or on failure none.
 * `*expired` counts those left out as older than what is kept. */
bool store_write(struct store *store, const struct batch *batch, uint64_t *expired, GError **error);

/* Summarizes and removes old entries for about `for_ms`, or until that is done.
 * With `is_last`, it does not wait for a quarter of an hour to fall quiet. */
bool store_tidy(struct store *store, int64_t for_ms, bool is_last, GError **error);

#endif
