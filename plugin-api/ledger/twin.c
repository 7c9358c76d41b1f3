#include "ledger/twin.h"

#include "ledger/summary.h"

/* A note may be one that the reader made up, and that is not in the file. */
static bool can_apply(const struct ledger_filter *filter)
{
    return !filter || (!filter->reads_entries && !grouping_has(&filter->reads, BY_COST_NOTE));
}

static bool has_moved(struct db *db)
{
    int moved = true;

    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

/* Names go only after the oldest entries have. */
static bool sees_the_same(const struct ledger_reader *reader, const struct ledger_reader *twin)
{
    return summary_digest(reader->db, twin->span) == summary_digest(twin->db, twin->span) &&
           ledger_next_time(reader, 0) == ledger_next_time(twin, 0) && !has_moved(reader->db) &&
           !ledger_has_failed(twin);
}

struct ledger_reader *twin_begin(const struct ledger_reader *reader, struct span span)
{
    const struct ledger_filter *filter = reader->filter;

    if (ledger_has_failed(reader) || !can_apply(filter))
        return NULL;
    struct db *db = schema_open(sqlite3_db_filename(reader->db->handle, "main"), NULL);
    if (!db)
        return NULL;
    struct ledger_reader *twin = ledger_begin(db, reader->zone, span);

    twin->is_twin = true;
    ledger_cancel_when(twin, reader->is_cancelled, reader->cancel_data);
    if (filter)
        ledger_use_filter(twin, ledger_filter_new(filter->host, filter->text, NULL));
    if (!sees_the_same(reader, twin) || (filter && !twin->filter))
        g_clear_pointer(&twin, twin_end);
    return twin;
}

void twin_end(struct ledger_reader *twin)
{
    struct db *db = twin->db;

    ledger_filter_free(twin->filter);
    ledger_end(twin, NULL);
    db_close(db);
}
