/* The writer's side of a ledger file. Several writers may share one file. */
#ifndef LEDGER_WRITER_H
#define LEDGER_WRITER_H

#include "common/steady_clock.h"
#include "ledger/call.h"
#include "ledger/entry.h"
#include "ledger/predecessor.h"

struct ledger_writer;

/* Does not touch the file. `keep_ms` is 0 to keep entries for ever. */
struct ledger_writer *writer_new(const char *path, int64_t keep_ms, bool is_daemon);
void writer_free(struct ledger_writer *writer);

/* The clock by which entries age. If it is zero when the file is opened, the file's own is taken.
 */
struct steady_clock *writer_clock(struct ledger_writer *writer);

/* Of the file that was last opened; 0 if none was. */
struct ledger_file writer_file(const struct ledger_writer *writer);

/* Opens the file, unless it is open. The functions below do this too. */
bool writer_open(struct ledger_writer *writer, GError **error);

/* Adds the entries that are not there yet, durably: all, or on failure none.
 * `*expired` counts those left out as older than what is kept. */
bool writer_write(struct ledger_writer *writer, const struct entry_batch *batch, uint64_t *expired,
                  GError **error);

/* Summarizes and removes old entries for about `for_ms`, or until that is done.
 * With `is_last`, it does not wait for a quarter of an hour to fall quiet. */
bool writer_tidy(struct ledger_writer *writer, int64_t for_ms, bool is_last, GError **error);

/* Tries `prices` on the unpriced calls for about `for_ms`, unless that is done. It goes on where
 * it stopped, also after a restart, and starts afresh when the prices differ. */
bool writer_price_unpriced(struct ledger_writer *writer, const struct ledger_prices *prices,
                           int64_t for_ms, GError **error);

#endif
