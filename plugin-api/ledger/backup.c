#include "ledger/backup.h"

#include "common/clock.h"
#include "ledger/schema.h"

enum {
    OPEN_WAIT_MS = 10000,
    OPEN_PAUSE_US = 50000,
    ALL_PAGES = -1
};

/* A ledger that was just renamed has no successor yet, or one without tables. */
static struct db *open_patiently(const char *path, GError **error)
{
    for (int64_t deadline_ms = clock_ms() + OPEN_WAIT_MS; clock_ms() < deadline_ms;) {
        struct db *db = schema_open(path, NULL);

        if (db)
            return db;
        g_usleep(OPEN_PAUSE_US);
    }
    return schema_open(path, error);
}

bool ledger_back_up(const char *path, const char *copy_path, GError **error)
{
    struct db *db = open_patiently(path, error);

    if (!db)
        return false;
    struct db *copy = db_create(copy_path, 0);
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", db->handle, "main");

    int result = backup ? sqlite3_backup_step(backup, ALL_PAGES) : SQLITE_CANTOPEN;
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE)
        db_fail(copy, result, "cannot copy it to %s: %s", copy_path, sqlite3_errstr(result));
    bool ok = db_end(copy, error);
    db_close(copy);
    db_close(db);
    return ok;
}
