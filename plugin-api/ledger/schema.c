#include "ledger/schema.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1396853828 /* "SBLD" */
#define FORMAT_VERSION 1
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
    "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION) ";\n"
    "CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, last_day INT);\n"
    "CREATE TABLE entry (\n"
    "  ts_ns INT, key_low INT, key_high INT, kind INT, duration_us INT, failed INT,\n"
    "  cost_picousd INT, cost_source INT, has_usage INT, total_tokens INT, input_tokens INT,\n"
    "  cache_read_tokens INT, cache_write_tokens INT, output_tokens INT, reasoning_tokens INT,\n"
    "  cache_write_1h_tokens INT, web_searches INT, reported_picousd INT, turns INT,\n"
    "  misfit INT, -- How loosely a call is tied to its run; 0 when that is certain.\n"
    "  -- Ids in the table name; 0 for none.\n"
    "  subject INT, agent INT, service INT, labels INT, agent_class INT, provider INT,\n"
    "  service_tier INT, stop_reason INT, priced_as INT,\n"
    "  agent_id TEXT, event_id TEXT, tool_use_id TEXT, trace_id TEXT, span_id TEXT,\n"
    "  parent_span_id TEXT, adopted_span_ids TEXT,\n"
    "  PRIMARY KEY (ts_ns, key_low, key_high)) WITHOUT ROWID;\n"
    "CREATE INDEX loose_call ON entry (trace_id) WHERE misfit > 0;\n"
    "CREATE INDEX traced_run ON entry (trace_id, length(duration_us))\n"
    "  WHERE kind = 3 AND trace_id NOT NULL;\n"
    "CREATE TABLE old_key (high INT, low INT, day INT, PRIMARY KEY (high, low)) WITHOUT ROWID;\n"
    "CREATE TABLE new_keys (packed BLOB);\n"
    "CREATE TABLE summary (start_ns INTEGER PRIMARY KEY, end_ns INT, has_strays INT,\n"
    "  cells BLOB, cells_by_run BLOB);\n"
    "CREATE TABLE unsummarized (quarter INTEGER PRIMARY KEY, changed_s INT);\n"
    "CREATE TABLE retention (removed_before_ns INT);\n"
    "INSERT INTO retention VALUES (0);\n"
    "CREATE TRIGGER entry_changed AFTER UPDATE ON entry" OUTDATE_SUMMARY
    "CREATE TRIGGER entry_removed AFTER DELETE ON entry" OUTDATE_SUMMARY;

#define NAMED(column, title) "  (SELECT text FROM name WHERE id = " column ") AS " title ",\n"
#define COMMON_COLUMNS \
    "  strftime('%Y-%m-%dT%H:%M:%S', ts_ns / 1000000000, 'unixepoch')\n" \
    "    || printf('.%03dZ', ts_ns / 1000000 % 1000) AS ts, ts_ns, agent_id,\n" \
    NAMED("agent", "agent_name") NAMED("service", "service") NAMED("labels", "labels") \
    "  nullif(duration_us, 0) / 1e3 AS duration_ms, event_id AS id, trace_id, span_id,\n"
#define USAGE(column) "  iif(has_usage, " column ", NULL) AS " column ",\n"
#define USAGE_COLUMNS \
    USAGE("input_tokens") USAGE("cache_read_tokens") USAGE("cache_write_tokens") \
    USAGE("output_tokens") USAGE("reasoning_tokens") USAGE("cache_write_1h_tokens") \
    USAGE("web_searches")
/* The service in run_key(). */
#define RUN_SCOPE \
    "iif(length(rtrim(replace(agent_id, '-', ''), '0123456789abcdefABCDEF')) + 16\n" \
    "    <= length(replace(agent_id, '-', '')), 0, service)"
#define COST "iif(cost_source, cost_picousd, NULL)"

static const char views[] =
    "CREATE VIEW model_calls AS SELECT\n" COMMON_COLUMNS
    NAMED("subject", "model") NAMED("agent_class", "agent_class") NAMED("provider", "provider")
    NAMED("service_tier", "service_tier") NAMED("stop_reason", "stop_reason")
    NAMED("priced_as", "priced_as") USAGE_COLUMNS
    "  total_tokens, turns, " COST " AS cost_picousd, " COST " / 1e12 AS cost_usd,\n"
    "  CASE cost_source WHEN 1 THEN 'reported' WHEN 2 THEN 'computed' WHEN 3 THEN 'guessed'\n"
    "    ELSE 'unpriced' END AS cost_source,\n"
    "  nullif(reported_picousd, 0) AS reported_cost_picousd\n"
    "FROM entry WHERE kind = 0;\n"

    "CREATE VIEW failed_model_calls AS SELECT\n" COMMON_COLUMNS
    NAMED("subject", "model") NAMED("agent_class", "agent_class") NAMED("provider", "provider")
    "  (SELECT text FROM name WHERE id = service_tier) AS service_tier\n"
    "FROM entry WHERE kind = 1;\n"

    "CREATE VIEW tool_calls AS SELECT\n" COMMON_COLUMNS NAMED("subject", "tool_name")
    "  tool_use_id, NOT failed AS success\n"
    "FROM entry WHERE kind = 2;\n"

    "CREATE VIEW runs AS SELECT\n" COMMON_COLUMNS
    NAMED("agent_class", "agent_class") NAMED("stop_reason", "stop_reason")
    "  turns, ifnull(calls, 0) AS calls, ifnull(unpriced, 0) AS unpriced_calls,\n"
    "  iif(calls, micro * 1000000 + pico, " COST ") AS cost_picousd,\n"
    "  iif(calls, micro * 1000000 + pico, " COST ") / 1e12 AS cost_usd,\n"
    "  " COST " AS stated_cost_picousd\n"
    "FROM entry LEFT JOIN (\n"
    "  SELECT agent_id AS run, " RUN_SCOPE " AS scope,\n"
    "    count(*) AS calls, sum(cost_source = 0) AS unpriced,\n"
    "    sum(" COST " / 1000000) AS micro, sum(cost_picousd % 1000000) AS pico\n"
    "  FROM entry WHERE kind = 0 GROUP BY run, scope)\n"
    "ON run = agent_id AND scope = " RUN_SCOPE "\n"
    "WHERE kind = 3;\n";
// clang-format on

/* False for an empty database. Anything else that is not ours is a failure. */
static bool has_tables(struct db *db)
{
    int64_t application = db_number(db, db_query(db, "PRAGMA application_id"), 0);
    int64_t version = db_number(db, db_query(db, "PRAGMA user_version"), 0);

    if (application == 0 && db_number(db, db_query(db, "PRAGMA schema_version"), 0) == 0)
        return false;
    if (application != APPLICATION_ID)
        db_fail(db, SQLITE_NOTADB, "it is another program's database, not a ledger");
    else if (version != FORMAT_VERSION)
        db_fail(db, SQLITE_NOTADB, "it has format %d, and this release knows only format %d; %s",
                (int)version, FORMAT_VERSION, "upgrade signalbus");
    return true;
}

bool schema_check(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    /* Any other way of opening it would create the files of the write-ahead log. */
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);
    struct db *db = db_open(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, 0);

    has_tables(db);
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

/* The tables come before the write-ahead log, so that schema_check() finds the version. */
static void create_tables(struct db *db, const char *path)
{
    if (chmod(path, 0600) != 0)
        db_fail(db, SQLITE_PERM, "cannot make it private: %s", g_strerror(errno));
    db_script(db, "BEGIN IMMEDIATE");
    if (!has_tables(db)) {
        db_script(db, tables);
        db_script(db, views);
    }
    db_script(db, "COMMIT");
}

struct db *schema_open_or_create(const char *path, GError **error)
{
    /* Private from the start. O_EXCL, since closing a file in use would drop SQLite's locks. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0)
        close(fd);
    struct db *db = db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, WRITER_BUSY_MS);
    db_script(db, "BEGIN");
    bool is_new = !has_tables(db);
    db_script(db, "COMMIT");
    if (is_new && !db->error)
        create_tables(db, path);
    db_script(db, "PRAGMA journal_mode = WAL");
    return finish_opening(db, error);
}

struct db *schema_open(const char *path, GError **error)
{
    struct db *db = db_open(path, SQLITE_OPEN_READWRITE, READER_BUSY_MS);

    if (!has_tables(db))
        db_fail(db, SQLITE_NOTADB, "it is empty, not a ledger");
    return finish_opening(db, error);
}
