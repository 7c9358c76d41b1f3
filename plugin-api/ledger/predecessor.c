#include "ledger/predecessor.h"

#include "common/rotated.h"
#include "ledger/schema.h"

#include <sys/stat.h>

struct db *predecessor_open(const char *path, uint64_t inode)
{
    struct stat info;

    /* For a plugin in a sandbox, the host makes an empty one. */
    if (stat(path, &info) == 0 && info.st_size > 0)
        return NULL;
    g_autofree char *renamed = rotated_find_by_prefix(path, inode, "");

    return renamed ? schema_open_at_rest(renamed, NULL) : NULL;
}

bool predecessor_has(struct db *db, const struct ledger_entry *entry)
{
    static const char find[] =
        "SELECT 1 FROM entry WHERE ts_ns = ?1 AND key_low = ?2 AND key_high = ?3";
    const int64_t *numbers = entry->numbers;
    sqlite3_stmt *query =
        db_query(db, find, numbers[NUMBER_TS], numbers[NUMBER_KEY_LOW], numbers[NUMBER_KEY_HIGH]);

    return db_number(db, query, 0) == 1;
}
