/* Ledgers that were renamed since their writer's last commit. If it was killed, they may hold
 * entries that come again, and which their successor must not count too. */
#ifndef LEDGER_PREDECESSOR_H
#define LEDGER_PREDECESSOR_H

#include "ledger/entry.h"

/* A ledger's file as of some commit. */
struct ledger_file {
    uint64_t inode;
    int64_t modified_s;
    uint64_t log_salt; /* 0 unless some of it is in the write-ahead log alone. */
};

/* The random number that the write-ahead log at a ledger's path began with, or 0. */
uint64_t predecessor_log_salt(const char *path);

/* Notes in a new ledger its name and its inode. So it is known for that name's after a rename,
 * and a copy of it is not. */
void predecessor_note_origin(struct db *db, const char *path);

/* An array of those in the folder of `path`, which closes them; or NULL. There are none if a
 * copy has been put at `path`, as in a restore. */
GPtrArray *predecessors_open(const char *path, struct ledger_file committed);

bool predecessors_have(const GPtrArray *predecessors, const struct ledger_entry *entry);

#endif
