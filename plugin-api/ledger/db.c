#include "ledger/db.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LOCK_POLL_MS = 2
};

void db_fail(struct db *db, int code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!db->error)
        db->error = g_error_new_valist(DB_ERROR, code, format, args);
    va_end(args);
}

static void note_result(struct db *db, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return;
    int cause = sqlite3_system_errno(db->handle);
    if ((result == SQLITE_CANTOPEN || result == SQLITE_IOERR) && cause)
        db_fail(db, result, "%s: %s", sqlite3_errmsg(db->handle), g_strerror(cause));
    else
        db_fail(db, result, "%s", sqlite3_errmsg(db->handle));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* SQLite's own handler sleeps up to 100 ms, and so misses the pauses of another writer. */
static int wait_for_lock(void *db, int tries)
{
    if (tries * LOCK_POLL_MS >= ((const struct db *)db)->busy_ms)
        return false;
    g_usleep(LOCK_POLL_MS * 1000UL);
    return true;
}

void db_let_others_write(void)
{
    g_usleep(LOCK_POLL_MS * 3000UL);
}

/* A sandbox lets a plugin write a journal but not remove it. To SQLite, an empty one is none. */
static int delete_or_empty(sqlite3_vfs *files, const char *path, int syncs_folder)
{
    sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    int result = usual->xDelete(usual, path, syncs_folder);

    return result == SQLITE_IOERR_DELETE && truncate(path, 0) == 0 ? SQLITE_OK : result;
}

/* The name of SQLite's own layer for files, with that one change. */
static const char *file_layer(void)
{
    static sqlite3_vfs files;
    static gsize is_registered;

    if (g_once_init_enter(&is_registered)) {
        files = *sqlite3_vfs_find(NULL);
        files.zName = "signalbus";
        files.xDelete = delete_or_empty;
        sqlite3_vfs_register(&files, false);
        g_once_init_leave(&is_registered, true);
    }
    return files.zName;
}

struct db *db_open(const char *path, int flags, int busy_ms)
{
    struct db *db = g_new0(struct db, 1);

    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    note_result(db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, file_layer()));
    db->busy_ms = busy_ms;
    sqlite3_busy_handler(db->handle, wait_for_lock, db);
    return db;
}

struct db *db_create(const char *path, int busy_ms)
{
    /* O_EXCL, since closing a file in use would drop SQLite's locks. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0)
        close(fd);
    return db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, busy_ms);
}

void db_close(struct db *db)
{
    g_hash_table_unref(db->statements);
    sqlite3_close(db->handle);
    g_clear_error(&db->error);
    g_free(db);
}

bool db_empty_log(struct db *db)
{
    int busy_ms = db->busy_ms;

    db->busy_ms = 0;
    int result =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    db->busy_ms = busy_ms;
    return result == SQLITE_OK;
}

void db_script(struct db *db, const char *sql)
{
    if (!db->error)
        note_result(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

sqlite3_stmt *db_prepare(struct db *db, const char *sql, const int64_t *values, int count)
{
    if (db->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (!statement) {
        note_result(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
        g_hash_table_insert(db->statements, (void *)sql, statement);
    }
    for (int i = 0; i < count; i++)
        sqlite3_bind_int64(statement, i + 1, values[i]);
    return statement;
}

bool db_step(struct db *db, sqlite3_stmt *statement)
{
    int result = db->error ? SQLITE_DONE : sqlite3_step(statement);

    if (result == SQLITE_ROW)
        return true;
    note_result(db, result);
    sqlite3_reset(statement);
    return false;
}

int64_t db_change(struct db *db, sqlite3_stmt *statement)
{
    db_step(db, statement);
    return db->error ? 0 : sqlite3_changes64(db->handle);
}

int64_t db_number(struct db *db, sqlite3_stmt *statement, int64_t otherwise)
{
    g_autoptr(sqlite3_stmt) row = statement;

    if (!db_step(db, row) || sqlite3_column_type(row, 0) == SQLITE_NULL)
        return otherwise;
    return sqlite3_column_int64(row, 0);
}

bool db_end(struct db *db, GError **error)
{
    if (!sqlite3_get_autocommit(db->handle))
        db_script(db, "COMMIT");
    if (!db->error)
        return true;
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}
