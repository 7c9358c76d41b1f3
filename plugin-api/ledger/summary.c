#include "ledger/summary.h"

#include "ledger/cell_table.h"
#include "ledger/scan.h"
#include "ledger/schema.h"

enum {
    ENTRIES_PER_SUMMARY = 32768,
    ENTRIES_PER_TRANSACTION = 32768,
    COST_OF_A_QUARTER = 8, /* As much work as so many entries. */
};

void summary_outdate(struct db *db, int64_t first_ns, int64_t last_ns)
{
    static const char outdate[] =
        "DELETE FROM summary WHERE start_ns BETWEEN ? AND ? AND end_ns > ?";
    int64_t quarter = first_ns / QUARTER_NS;

    db_change(db, db_query(db, outdate, quarter * QUARTER_NS, last_ns, first_ns));
    db_change(db, db_query(db, "REPLACE INTO unsummarized VALUES (?, unixepoch())", quarter));
}

static void add_entry(const struct cell *cell, void *sums)
{
    cell_table_add(sums, &cell->key, cell);
}

/* A tool call names no agent, so it takes its run's. False if some cell is left without. */
static bool fill_in_agents(const GPtrArray *cells)
{
    g_autofree struct cell_key *runs = g_new(struct cell_key, cells->len);
    g_autoptr(GHashTable) named = g_hash_table_new(cell_key_hash, cell_key_equal);
    bool all_named = true;

    /* Backwards, so that the first agent of a run is the one that stays. */
    for (guint i = cells->len; i-- > 0;) {
        struct cell *cell = cells->pdata[i];

        runs[i] = run_key(cell);
        if (cell->key.agent && cell->key.run.len)
            g_hash_table_insert(named, &runs[i], cell);
    }
    for (guint i = 0; i < cells->len; i++) {
        struct cell *cell = cells->pdata[i];
        const struct cell *other =
            cell_lacks_agent(cell) ? g_hash_table_lookup(named, &runs[i]) : NULL;

        if (other)
            cell->key.agent = other->key.agent;
        all_named &= !cell_lacks_agent(cell);
    }
    return all_named;
}

static void bind_cells(sqlite3_stmt *statement, int parameter, const GPtrArray *cells)
{
    GString *blob = g_string_new(NULL);

    for (guint i = 0; i < cells->len; i++)
        cell_encode(cells->pdata[i], blob);
    size_t len = blob->len;
    sqlite3_bind_blob64(statement, parameter, g_string_free(blob, false), len, g_free);
}

static void store_summary(struct db *db, int64_t start_ns, int64_t end_ns, const GPtrArray *by_run)
{
    bool lacks_agents = !fill_in_agents(by_run);
    struct cell_table *merged = cell_table_new();
    sqlite3_stmt *insert =
        db_query(db, "INSERT INTO summary VALUES (?, ?, ?, ?, ?)", start_ns, end_ns, lacks_agents);

    for (guint i = 0; i < by_run->len; i++) {
        const struct cell *cell = by_run->pdata[i];
        struct cell_key key = cell->key;

        key.run = (sb_str){0};
        cell_table_add(merged, &key, cell);
    }
    bind_cells(insert, 4, merged->cells);
    bind_cells(insert, 5, by_run);
    db_change(db, insert);
    cell_table_free(merged);
}

/* Makes one summary, which starts at `from_ns`, and returns its end. */
static int64_t summarize(struct db *db, int64_t from_ns, int64_t to_ns, int64_t *budget)
{
    struct cell_table *sums = cell_table_new();
    struct scan scan = {db, DETAIL_RUNS, add_entry, sums};
    int64_t room = ENTRIES_PER_SUMMARY;
    int64_t end_ns = scan_entries(&scan, from_ns, to_ns, &room);

    if (sums->cells->len > 0)
        store_summary(db, from_ns, end_ns, sums->cells);
    *budget -= ENTRIES_PER_SUMMARY - room;
    cell_table_free(sums);
    return end_ns;
}

/* Fills the gaps between the quarter's summaries. False if the budget ran out first. */
static bool summarize_quarter(struct db *db, int64_t quarter, int64_t *budget)
{
    static const char next_start[] = "SELECT min(start_ns) FROM summary WHERE start_ns >= ?";
    static const char end_of[] = "SELECT end_ns FROM summary WHERE start_ns = ?";
    int64_t at_ns = quarter * QUARTER_NS;
    int64_t end_ns = at_ns + MIN(QUARTER_NS, INT64_MAX - at_ns);

    while (at_ns < end_ns) {
        if (*budget <= 0)
            return false;
        int64_t next_ns = db_number(db, db_query(db, next_start, at_ns), end_ns);

        if (next_ns > at_ns)
            at_ns = summarize(db, at_ns, MIN(next_ns, end_ns), budget);
        else
            at_ns = db_number(db, db_query(db, end_of, at_ns), end_ns);
    }
    db_change(db, db_query(db, "DELETE FROM unsummarized WHERE quarter = ?", quarter));
    return true;
}

bool summary_catch_up(struct db *db, int64_t budget, int64_t quiet_s)
{
    /* With abs(), a clock that was set back holds nothing up. */
    static const char next_quiet[] = "SELECT quarter FROM unsummarized WHERE quarter > ?"
                                     " AND abs(unixepoch() - changed_s) >= ? ORDER BY quarter";

    for (int64_t quarter = -1; budget > 0; budget -= COST_OF_A_QUARTER) {
        quarter = db_number(db, db_query(db, next_quiet, quarter, quiet_s), -1);
        if (quarter < 0)
            break;
        summarize_quarter(db, quarter, &budget);
    }
    return db_number(db, db_query(db, "SELECT 1 FROM unsummarized"), 0);
}

bool summary_complete(struct db *db, GError **error)
{
    static const char next[] = "SELECT min(quarter) FROM unsummarized WHERE quarter > ?";
    int64_t last = db_number(db, db_query(db, "SELECT max(quarter) FROM unsummarized"), -1);

    for (int64_t done = -1; done < last;) {
        db_script(db, "BEGIN IMMEDIATE");
        for (int64_t budget = ENTRIES_PER_TRANSACTION; budget > 0 && done < last;
             budget -= COST_OF_A_QUARTER) {
            int64_t quarter = db_number(db, db_query(db, next, done), last);

            if (summarize_quarter(db, quarter, &budget))
                done = quarter;
        }
        if (!db_end(db, error))
            return false;
        db_let_others_write();
    }
    return db_end(db, error);
}
