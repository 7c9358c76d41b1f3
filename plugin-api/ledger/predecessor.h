/* A ledger that was renamed while its writer was down. If that writer was killed, the file may
 * hold entries that come again, and which its successor must not count too. */
#ifndef LEDGER_PREDECESSOR_H
#define LEDGER_PREDECESSOR_H

#include "ledger/entry.h"

/* The ledger with that inode in the folder of `path`. NULL if there is none, or if another
 * file has been put at `path`, as in a restore. Close it with db_close(). */
struct db *predecessor_open(const char *path, uint64_t inode);

bool predecessor_has(struct db *db, const struct ledger_entry *entry);

#endif
