#include "ledger/retention.h"

#include "common/clock.h"
#include "ledger/schema.h"

enum {
    ENTRIES_PER_STEP = 32768,
    KEY_SLICE_BITS = 6,
    KEY_SLICES = 1 << KEY_SLICE_BITS,
};

void retention_resume(struct retention *retention, struct db *db)
{
    g_autoptr(sqlite3_stmt) row = db_query(db, "SELECT time_ms, uptime_ms, doubted_ms FROM clock");

    if (retention->clock.time_ms == 0 && db_step(db, row))
        retention->clock =
            (struct steady_clock){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                  sqlite3_column_int64(row, 2)};
    retention->cutoff_ns = 0;
}

void retention_save_clock(const struct retention *retention, struct db *db)
{
    static const char save[] = "UPDATE clock SET time_ms = ?, uptime_ms = ?, doubted_ms = ?";
    const struct steady_clock *clock = &retention->clock;

    db_change(db, db_query(db, save, clock->time_ms, clock->uptime_ms, clock->doubted_ms));
}

bool retention_advance(struct retention *retention)
{
    int64_t oldest_ns = (steady_clock_read(&retention->clock) - retention->keep_ms) * NS_PER_MS;
    int64_t cutoff_ns = oldest_ns - oldest_ns % NS_PER_DAY;

    if (retention->keep_ms == 0 || cutoff_ns == retention->cutoff_ns)
        return false;
    retention->cutoff_ns = cutoff_ns;
    retention->key_slices_left = KEY_SLICES;
    retention->is_due = true;
    return true;
}

void retention_note_loss(const struct retention *retention, struct db *db)
{
    static const char note[] = "UPDATE retention SET removed_before_ns = ?1"
                               " WHERE removed_before_ns < ?1";

    db_change(db, db_query(db, note, retention->cutoff_ns));
}

static bool remove_entries(const struct retention *retention, struct db *db)
{
    static const char nth_oldest[] = "SELECT ts_ns FROM entry WHERE ts_ns < ? LIMIT 1 OFFSET ?";
    int64_t last_ns =
        db_number(db, db_query(db, nth_oldest, retention->cutoff_ns, ENTRIES_PER_STEP),
                  retention->cutoff_ns - 1);

    return db_change(db, db_query(db, "DELETE FROM entry WHERE ts_ns <= ?", last_ns)) > 0;
}

/* Keys are not in order of time, so each step searches a slice of their range. */
static void remove_keys(struct db *db, int slice, int64_t cutoff_day)
{
    static const char remove[] = "DELETE FROM old_key WHERE high BETWEEN ? AND ? AND day < ?";
    const int64_t width = INT64_C(1) << (64 - KEY_SLICE_BITS);
    int64_t first = (slice - KEY_SLICES / 2) * width;

    db_change(db, db_query(db, remove, first, first + (width - 1), cutoff_day));
}

void retention_step(struct retention *retention, struct db *db)
{
    int64_t cutoff_day = retention->cutoff_ns / NS_PER_DAY;

    if (remove_entries(retention, db)) {
        retention_note_loss(retention, db);
    } else if (retention->key_slices_left > 0) {
        remove_keys(db, --retention->key_slices_left, cutoff_day);
    } else {
        /* A day later, since a call can have the agent of a run that ended just before it. */
        db_change(db, db_query(db, "DELETE FROM name WHERE last_day < ?", cutoff_day - 1));
        db_change(db,
                  db_query(db, "DELETE FROM correction WHERE made_ns < ?", retention->cutoff_ns));
        retention->is_due = db->error != NULL;
    }
}
