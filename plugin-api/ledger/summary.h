/* Summaries make reports fast. Each is a block in the file.
 *
 * A summary is never updated, and so never wrong: the transaction that changes
 * an entry deletes the summary over it, and a new one is made once that quarter
 * is quiet. Triggers do the deleting for changed and removed entries. The first
 * two of these need a write transaction.
 */
#ifndef LEDGER_SUMMARY_H
#define LEDGER_SUMMARY_H

#include "ledger/block.h"

/* Says that entries were added from `first_ns` to `last_ns`, within one quarter. */
void summary_outdate(struct db *db, int64_t first_ns, int64_t last_ns);

/* Summarizes about `budget` entries, in quarters unchanged for `quiet_s` seconds.
 * Returns whether any quarter, quiet or not, is still waiting. */
bool summary_catch_up(struct db *db, int64_t budget, int64_t quiet_s);

/* Summarizes what is waiting, in short transactions of its own. Quarters that another
 * connection keeps changing are left to it. */
bool summary_complete(struct db *db, GError **error);

/* A hash of all the summaries that start in `span`. */
uint64_t summary_digest(struct db *db, struct span span);

/* Appends a part of a summary to `out`; nothing, and with a failure, if it is damaged. */
void summary_read(struct db *db, const struct block *summary, enum block_part part, GString *out);

#endif
