/* Gives calls that came from a trace before their run was known to that run.
 *
 * Such a call has its trace's id as agent_id. It belongs to the run that lists
 * its span in adopted_span_ids or is its parent; failing that, to the shortest
 * run of its trace that has no such list and whose time holds the call. The
 * result is the same in whatever order the entries come.
 */
#ifndef LEDGER_ADOPT_H
#define LEDGER_ADOPT_H

#include "ledger/entry.h"

/* Call it after each new entry has been inserted. */
void adopt_after_insert(struct db *db, const struct ledger_entry *entry);

#endif
