#ifndef LEDGER_BACKUP_H
#define LEDGER_BACKUP_H

#include <glib.h>
#include <stdbool.h>

/* Copies the ledger as it is at one moment, into a new private file. Writers go on meanwhile.
 * It waits ten seconds for a ledger that cannot be opened. */
bool ledger_back_up(const char *path, const char *copy_path, GError **error);

#endif
