/* A SQLite connection whose first error sticks: every later statement does
 * nothing until db_end(), so a transaction is checked once, at its end. */
#ifndef LEDGER_DB_H
#define LEDGER_DB_H

#include <glib.h>
#include <signalbus/base.h>
#include <sqlite3.h>
#include <stdbool.h>

/* The domain of errors from here. Their code is SQLite's primary result code. */
#define DB_ERROR g_quark_from_static_string("ledger")

struct db {
    sqlite3 *handle;
    GHashTable *statements; /* By the address of their text. */
    GError *error;
    int busy_ms;
};

/* `flags` are SQLITE_OPEN_... A failure shows at db_end(). */
struct db *db_open(const char *path, int flags, int busy_ms);
/* Opens it to write. A missing file is made, for its owner alone. */
struct db *db_create(const char *path, int busy_ms);
void db_close(struct db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_reset)

/* Records a failure, unless there already is one. */
void db_fail(struct db *db, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Runs any number of statements that take no parameters. */
void db_script(struct db *db, const char *sql);

/* A statement, prepared once, with integers bound to its first parameters.
 * `sql` must be a constant. NULL, which SQLite takes calmly, after a failure. */
#define db_query(db, ...) DB_QUERY(db, __VA_ARGS__, 0)
#define DB_QUERY(db, sql, ...)                                                                     \
    db_prepare(db, sql, (const int64_t[]){__VA_ARGS__},                                            \
               (int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)) - 1)
sqlite3_stmt *db_prepare(struct db *db, const char *sql, const int64_t *values, int count);

/* True if there is a row. Otherwise the statement has been reset. */
bool db_step(struct db *db, sqlite3_stmt *statement);

/* Runs a statement to its end, and returns how many rows it changed. */
int64_t db_change(struct db *db, sqlite3_stmt *statement);

/* The first column of the first row; `otherwise` if it is null or there is no row. */
int64_t db_number(struct db *db, sqlite3_stmt *statement, int64_t otherwise);

/* Commits the open transaction, if there is one. After a failure it rolls back
 * instead, hands the error over and returns false. */
bool db_end(struct db *db, GError **error);

/* Moves all that the write-ahead log holds into the file, and empties the log. It waits for
 * nobody: false if another connection is in the way, or the disk is full. */
bool db_empty_log(struct db *db);

/* Call it between the transactions of a long job. It pauses until a waiting writer has had its
 * turn. */
void db_let_others_write(void);

/* `text` is not copied. */
static inline void db_bind_text(sqlite3_stmt *statement, int parameter, sb_str text)
{
    sqlite3_bind_text(statement, parameter, text.ptr, (int)text.len, SQLITE_STATIC);
}

/* Text or a blob. It lives until the next step. */
static inline sb_str db_bytes(sqlite3_stmt *statement, int column)
{
    const char *bytes = sqlite3_column_blob(statement, column);

    return (sb_str){bytes, bytes ? (size_t)sqlite3_column_bytes(statement, column) : 0};
}

#endif
