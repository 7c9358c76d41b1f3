/* The keys of entries whose time may differ when they come again, so that the
 * table entry, which is in order of time, cannot find them.
 *
 * Keys are random: put straight into an index, each would rewrite a page of its
 * own at every commit. So they are appended to the table new_keys and held in
 * memory, and move to the table old_key in large sorted lots.
 */
#ifndef LEDGER_KEYS_H
#define LEDGER_KEYS_H

#include "ledger/entry.h"

/* Free it after a rollback, and when another connection has written. All of
 * these need a write transaction. */
struct keys;

struct keys *keys_load(struct db *db);
void keys_free(struct keys *keys);

bool keys_have(struct keys *keys, sb_key key);

/* False if it is already known. It is kept for as long as entries of that time are. */
bool keys_add(struct keys *keys, sb_key key, int64_t ts_ns);

/* Stores what was added. Call it before each commit. */
void keys_save(struct keys *keys);

/* Moves every key to the table old_key. */
void keys_settle(struct keys *keys);

#endif
