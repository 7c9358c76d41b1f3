/* Puts a later form of an event in the place of the stored one.
 *
 * The highest revision stays, so the order of arrival does not matter. An event that
 * was withdrawn keeps a row that no view or report shows, for the same reason.
 */
#ifndef LEDGER_AMEND_H
#define LEDGER_AMEND_H

#include "ledger/entry.h"

/* For an entry whose key the ledger knows. False if it changed nothing. */
bool amend_entry(struct inserter *inserter, const struct ledger_entry *entry);

/* Puts each amendment in the place of its entry where that is in the same batch, which spares
 * writing and deleting it. The result in the file is the same. */
void amend_batch(struct entry_batch *batch);

#endif
