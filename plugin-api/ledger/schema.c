#include "ledger/schema.h"

#include "ledger/views.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1396853828 /* "SBLD" */
#define FORMAT_VERSION 2
#define QUARTER G_STRINGIFY(QUARTER_NS)

enum {
    WRITER_BUSY_MS = 1000, /* Then the host retries, and shows why. */
    READER_BUSY_MS = 30000,
};

// clang-format off
#define OUTDATE_SUMMARY \
    " BEGIN\n" \
    "  DELETE FROM summary WHERE start_ns BETWEEN old.ts_ns - old.ts_ns % " QUARTER " AND old.ts_ns\n" \
    "    AND end_ns > old.ts_ns;\n" \
    "  REPLACE INTO unsummarized VALUES (old.ts_ns / " QUARTER ", unixepoch());\n" \
    "END;\n"

static const char tables[] =
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";\n"
    "CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, last_day INT);\n"
    "CREATE TABLE entry (\n"
    "  ts_ns INT, key_low INT, key_high INT, kind INT, duration_us INT,\n"
    "  problem INT, -- A model call's cost note, as an id in the table name; else 1 if it failed.\n"
    "  cost_picousd INT, cost_source INT, flags INT, total_tokens INT, input_tokens INT,\n"
    "  cache_read_tokens INT, cache_write_tokens INT, output_tokens INT, reasoning_tokens INT,\n"
    "  cache_write_1h_tokens INT, web_searches INT, reported_picousd INT, turns INT,\n"
    "  parent_run INT, -- For a sub-agent: the agent_id of its parent, as an id in the table name.\n"
    "  -- Ids in the table name; 0 for none.\n"
    "  subject INT, agent INT, service INT, labels INT, agent_class INT, provider INT,\n"
    "  service_tier INT, stop_reason INT, priced_as INT,\n"
    "  agent_id TEXT, event_id TEXT, tool_use_id TEXT, trace_id TEXT, span_id TEXT,\n"
    "  parent_span_id TEXT,\n"
    "  details TEXT, -- For a model call only: the rest of its usage, as JSON.\n"
    "  PRIMARY KEY (ts_ns, key_low, key_high)) WITHOUT ROWID;\n"
    "CREATE TABLE old_key (high INT, low INT, day INT, PRIMARY KEY (high, low)) WITHOUT ROWID;\n"
    "CREATE TABLE new_keys (packed BLOB);\n"
    "CREATE TABLE unsummarized (quarter INTEGER PRIMARY KEY, changed_s INT);\n"
    "CREATE TABLE retention (removed_before_ns INT);\n"
    "INSERT INTO retention VALUES (0);\n"
    "CREATE TRIGGER entry_changed AFTER UPDATE ON entry" OUTDATE_SUMMARY
    "CREATE TRIGGER entry_removed AFTER DELETE ON entry" OUTDATE_SUMMARY;

/* Format 2 stores what is new in columns that format 1 leaves empty for that kind. So the
 * usual call is no larger, and a migration touches no entry. */
static const char columns_from_format_1[] =
    "PRAGMA writable_schema = ON;\n" /* Or a user's own broken view would stop the renaming. */
    "ALTER TABLE entry RENAME failed TO problem;\n"
    "ALTER TABLE entry RENAME has_usage TO flags;\n"
    "DROP INDEX IF EXISTS loose_call; DROP INDEX IF EXISTS traced_run;\n"
    "ALTER TABLE entry RENAME misfit TO parent_run;\n"
    "ALTER TABLE entry RENAME adopted_span_ids TO details;\n"
    "PRAGMA writable_schema = OFF;\n"
    /* Summaries are made again. Their pages are freed without being written over. */
    "INSERT OR IGNORE INTO unsummarized SELECT start_ns / " QUARTER ", 0 FROM summary;\n"
    "PRAGMA secure_delete = FAST; DROP TABLE summary; PRAGMA secure_delete = ON";

static const char tables_since_format_2[] =
    "CREATE TABLE summary (start_ns INTEGER PRIMARY KEY, end_ns INT, runs INT, has_unpriced INT,\n"
    "  is_folded INT, digest INT);\n"
    "CREATE TABLE summary_part (start_ns INT, part INT, checksum INT, bytes BLOB,\n"
    "  PRIMARY KEY (start_ns, part));\n"
    "CREATE TRIGGER summary_removed AFTER DELETE ON summary BEGIN\n"
    "  DELETE FROM summary_part WHERE start_ns = old.start_ns;\n"
    "  INSERT OR IGNORE INTO unsummarized VALUES (old.start_ns / " QUARTER ", 0);\n"
    "END;\n"
    "CREATE TABLE correction (made_ns INT, cause TEXT, since_ns INT, until_ns INT, model TEXT,\n"
    "  calls INT, old_picousd INT, new_picousd INT, PRIMARY KEY (made_ns, model)) WITHOUT ROWID;\n"
    "CREATE TABLE prices_tried (digest INT, before_ns INT);\n"
    "INSERT INTO prices_tried VALUES (0, 0);\n"
    "CREATE TABLE clock (time_ms INT, uptime_ms INT, doubted_ms INT);\n"
    "INSERT INTO clock VALUES (0, 0, 0);\n"
    "CREATE TABLE origin (name_hash INT, inode INT);\n"
    "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION);

/* They hide the file's tables from one connection, and change nothing on disk. */
static const char read_format_1[] =
    "CREATE TEMP VIEW entry AS SELECT *, failed AS problem, has_usage AS flags,\n"
    "  misfit AS parent_run, adopted_span_ids AS details FROM main.entry;\n"
    "CREATE TEMP VIEW summary (start_ns, end_ns, runs, has_unpriced, is_folded, digest) AS\n"
    "  SELECT 0, 0, 0, 0, 0, 0 WHERE 0;\n"
    "CREATE TEMP VIEW prices_tried AS SELECT 0 AS digest, 0 AS before_ns";
static const char forget_format_1[] =
    "DROP VIEW IF EXISTS temp.entry; DROP VIEW IF EXISTS temp.summary;\n"
    "DROP VIEW IF EXISTS temp.prices_tried";
// clang-format on

/* 0 for an empty database. Anything else that is not ours is a failure. */
static int64_t read_format(struct db *db)
{
    int64_t application = db_number(db, db_query(db, "PRAGMA application_id"), 0);
    int64_t version = db_number(db, db_query(db, "PRAGMA user_version"), 0);

    if (application == 0 && db_number(db, db_query(db, "PRAGMA schema_version"), 0) == 0)
        return 0;
    if (application != APPLICATION_ID)
        db_fail(db, SQLITE_NOTADB, "it is another program's database, not a ledger");
    else if (version < 1 || version > FORMAT_VERSION)
        db_fail(db, SQLITE_NOTADB, "it has format %d, and this release knows formats up to %d; %s",
                (int)version, FORMAT_VERSION, "upgrade signalbus");
    return version;
}

/* Without locks or the write-ahead log, whose files any other way of opening it would create. */
static struct db *open_immutable(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);

    return db_open(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, 0);
}

bool schema_check(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    struct db *db = open_immutable(path);

    read_format(db);
    /* Without locks, a file that is being written can look damaged. */
    if (g_error_matches(db->error, DB_ERROR, SQLITE_CORRUPT))
        g_clear_error(&db->error);
    bool ok = db_end(db, error);
    db_close(db);
    return ok;
}

static struct db *finish_opening(struct db *db, GError **error)
{
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -65536;"
                  "PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864;"
                  "PRAGMA temp_store = MEMORY");
    if (!db_end(db, error))
        g_clear_pointer(&db, db_close);
    return db;
}

/* Another connection may have done the same by the time that this one has the lock. */
static void create_or_migrate(struct db *db)
{
    db_script(db, forget_format_1);
    db_script(db, "BEGIN IMMEDIATE");
    int64_t format = read_format(db);
    if (format < FORMAT_VERSION) {
        db_script(db, format == 0 ? tables : columns_from_format_1);
        db_script(db, tables_since_format_2);
        views_replace(db);
    }
    db_script(db, "COMMIT");
}

void schema_migrate(struct db *db)
{
    if (read_format(db) < FORMAT_VERSION)
        create_or_migrate(db);
}

void schema_begin_reading(struct db *db)
{
    db_script(db, forget_format_1);
    db_script(db, "BEGIN");
    if (read_format(db) == 1)
        db_script(db, read_format_1);
}

/* A sandbox allows no chmod(), and has made the file private already. */
static bool make_private(const char *path)
{
    struct stat info;

    return (stat(path, &info) == 0 && (info.st_mode & ACCESSPERMS) == 0600) ||
           chmod(path, 0600) == 0;
}

struct db *schema_open_or_create(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    struct db *db = db_create(path, WRITER_BUSY_MS);

    db_script(db, "BEGIN");
    bool is_new = read_format(db) == 0;
    db_script(db, "COMMIT");
    if (is_new && !db->error && !make_private(path))
        db_fail(db, SQLITE_PERM, "cannot make it private: %s", g_strerror(errno));
    /* The tables come before the write-ahead log, so that schema_check() finds the version. */
    schema_migrate(db);
    db_script(db, "PRAGMA journal_mode = WAL");
    return finish_opening(db, error);
}

/* Whether no connection has the file open, and this one could not make and remove its log. */
static bool is_read_only_copy(const char *path)
{
    g_autofree char *file = realpath(path, NULL);

    if (!file)
        return false;
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *log = g_strconcat(file, "-wal", NULL);
    return (access(file, W_OK) != 0 || access(folder, W_OK) != 0) && access(log, F_OK) != 0;
}

static struct db *finish_opening_existing(struct db *db, GError **error)
{
    if (read_format(db) == 0)
        db_fail(db, SQLITE_NOTADB, "it is empty, not a ledger");
    return finish_opening(db, error);
}

struct db *schema_open_at_rest(const char *path, GError **error)
{
    return finish_opening_existing(open_immutable(path), error);
}

struct db *schema_open(const char *path, GError **error)
{
    if (is_read_only_copy(path))
        return schema_open_at_rest(path, error);
    return finish_opening_existing(db_open(path, SQLITE_OPEN_READWRITE, READER_BUSY_MS), error);
}
