#include "ledger/reader.h"

#include "ledger/reprice.h"
#include "ledger/scan.h"
#include "ledger/schema.h"

struct ledger_reader *ledger_begin(struct db *db, GTimeZone *zone, struct span span)
{
    struct ledger_reader reader = {db, names_new(db), zone, span};

    reader.late = late_costs_new(reader.names);
    schema_begin_reading(db);
    return g_memdup2(&reader, sizeof reader);
}

bool ledger_end(struct ledger_reader *reader, GError **error)
{
    bool ok = db_end(reader->db, error);

    g_clear_pointer(&reader->runs, runs_free);
    g_clear_pointer(&reader->notes, cell_table_free);
    late_costs_free(reader->late);
    names_free(reader->names);
    g_free(reader);
    return ok;
}

static void ignore_cell(const struct cell *cell, void *data)
{
}

bool ledger_use_prices(struct ledger_reader *reader, const struct ledger_prices *prices)
{
    struct scan search = {reader->db, DETAIL_NOTES, ignore_cell, NULL, reader->late};
    int64_t tried_before_ns = reprice_tried_before(reader->db, prices->digest);

    if (tried_before_ns >= reader->span.to_ns)
        return false;
    reader->late->prices = prices;
    scan_span(&search, MAX(tried_before_ns, reader->span.from_ns), reader->span.to_ns);
    return g_hash_table_size(reader->late->quarters) > 0;
}

struct run_index *ledger_runs(struct ledger_reader *reader)
{
    if (!reader->runs)
        reader->runs = runs_read(reader->db, reader->late, reader->span);
    return reader->runs;
}

struct span ledger_extent(const struct ledger_reader *reader)
{
    static const char first[] = "SELECT min(ts_ns) FROM entry WHERE ts_ns >= ? AND ts_ns < ?";
    static const char last[] = "SELECT max(ts_ns) FROM entry WHERE ts_ns >= ? AND ts_ns < ?";
    struct db *db = reader->db;
    struct span span = reader->span;

    return (struct span){db_number(db, db_query(db, first, span.from_ns, span.to_ns), 0),
                         db_number(db, db_query(db, last, span.from_ns, span.to_ns), -1) + 1};
}

int64_t ledger_next_time(const struct ledger_reader *reader, int64_t from_ns)
{
    static const char next[] = "SELECT min(ts_ns) FROM entry WHERE ts_ns >= ?";

    return db_number(reader->db, db_query(reader->db, next, from_ns), INT64_MAX);
}

int64_t ledger_last_call_time(const struct ledger_reader *reader)
{
    static const char last[] = "SELECT ts_ns FROM entry WHERE ts_ns >= ? AND ts_ns < ? AND kind = 0"
                               " ORDER BY ts_ns DESC";
    struct db *db = reader->db;

    return db_number(db, db_query(db, last, reader->span.from_ns, reader->span.to_ns), 0);
}

int64_t ledger_removed_before(const struct ledger_reader *reader)
{
    struct db *db = reader->db;

    return db_number(db, db_query(db, "SELECT removed_before_ns FROM retention"), 0);
}
