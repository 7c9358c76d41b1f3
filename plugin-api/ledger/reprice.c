#include "ledger/reprice.h"

#include "common/clock.h"
#include "ledger/schema.h"
#include "ledger/summary.h"

enum {
    ENTRIES_PER_STEP = 32768,
    UPDATES_PER_STEP = 4096,
    TEXT_CHUNK = 16 << 10,
};

/* As the view corrections shows them. */
static const char *const cause_names[] = {"new prices", "reprice", "recompute"};

struct cost_update {
    struct entry_place place;
    sb_str model;
    int64_t old_picousd;
    int64_t old_source;
    int64_t old_flags; /* They differ after any amendment. */
    int64_t picousd;
    int64_t source;
    int64_t reported_picousd;
    const char *priced_as;
    const char *note;
    bool was_overtaken; /* By another connection, which changed or removed the call first. */
};

struct reprice_step {
    struct name_cache *names;
    struct call_reader *calls;
    GArray *updates;
    GStringChunk *text;
    struct entry_place last;
    uint64_t still_unpriced;
    bool is_last;
};

int64_t reprice_tried_before(struct db *db, uint64_t digest)
{
    static const char tried[] = "SELECT before_ns FROM prices_tried WHERE digest = ?";

    return db_number(db, db_query(db, tried, (int64_t)digest), 0);
}

void reprice_init(struct repricing *work)
{
    int64_t from_ns = work->span.from_ns;

    if (!work->is_dry_run)
        schema_migrate(work->db);
    if (work->cause == REPRICE_NEW_PRICES)
        from_ns = reprice_tried_before(work->db, work->prices->digest);
    work->changes = sum_table_new(sizeof(struct cost_change));
    work->after = (struct entry_place){from_ns - 1, INT64_MAX, INT64_MAX};
    work->is_done = from_ns >= work->span.to_ns;
    work->started_ns = clock_wall_ns();
}

void reprice_clear(struct repricing *work)
{
    g_clear_pointer(&work->changes, sum_table_free);
}

static bool is_due_a_price(const struct repricing *work, sqlite3_stmt *row)
{
    int64_t source = sqlite3_column_int64(row, COLUMN_COST_SOURCE);

    if (source == SB_COST_UNPRICED)
        return true;
    return work->cause == REPRICE_ALL &&
           !cost_is_bill(source, sqlite3_column_int64(row, COLUMN_FLAGS));
}

/* Format 1 kept none. Giving it one replaces the summary that cannot tell its reasons. */
static bool lacks_note(sqlite3_stmt *row)
{
    return sqlite3_column_int64(row, COLUMN_COST_SOURCE) == SB_COST_GUESSED &&
           sqlite3_column_int64(row, COLUMN_PROBLEM) == 0;
}

static const char *keep_text(struct reprice_step *step, sb_str text)
{
    return text.len ? g_string_chunk_insert_len(step->text, text.ptr, (gssize)text.len) : NULL;
}

static void consider_call(const struct repricing *work, struct reprice_step *step,
                          sqlite3_stmt *row)
{
    bool is_due = is_due_a_price(work, row);

    if (!is_due && !lacks_note(row))
        return;
    const sb_model_call_complete *old = call_read(step->calls, row);
    const sb_model_call_complete *new = is_due ? work->prices->price(work->prices->data, old) : old;
    if (!new) {
        db_fail(work->db, SQLITE_BUSY, "the prices cannot be read");
        return;
    }
    step->still_unpriced += new->cost_source == SB_COST_UNPRICED;
    if (new->cost_picousd == old->cost_picousd &&new->cost_source == old->cost_source &&
        sb_str_equal(call_note(new), old->cost_note) &&
        sb_str_equal(new->priced_as, old->priced_as))
        return;
    struct cost_update update = {
        .place = step->last,
        .model = old->model,
        .old_picousd = old->cost_picousd,
        .old_source = old->cost_source,
        .old_flags = sqlite3_column_int64(row, COLUMN_FLAGS),
        .picousd = new->cost_picousd,
        .source = new->cost_source,
        .reported_picousd = new->reported_cost_picousd,
        .priced_as = keep_text(step, new->priced_as),
        .note = keep_text(step, call_note(new)),
    };
    g_array_append_val(step->updates, update);
}

/* Reads without the write lock. */
static void find_updates(const struct repricing *work, struct reprice_step *step)
{
    static const char next[] = "SELECT " CALL_COLUMNS " FROM entry"
                               " WHERE (ts_ns, key_low, key_high) > (?, ?, ?) AND ts_ns < ?"
                               " ORDER BY ts_ns, key_low, key_high";
    g_autoptr(sqlite3_stmt) row = db_query(work->db, next, work->after.ts_ns, work->after.key_low,
                                           work->after.key_high, work->span.to_ns);

    for (int seen = 0; seen < ENTRIES_PER_STEP && step->updates->len < UPDATES_PER_STEP; seen++) {
        step->is_last = !db_step(work->db, row);
        if (step->is_last)
            return;
        step->last = (struct entry_place){sqlite3_column_int64(row, COLUMN_TS),
                                          sqlite3_column_int64(row, COLUMN_KEY_LOW),
                                          sqlite3_column_int64(row, COLUMN_KEY_HIGH)};
        if (sqlite3_column_int(row, COLUMN_KIND) == ENTRY_CALL)
            consider_call(work, step, row);
    }
}

static bool changes_cost(const struct cost_update *update)
{
    return !update->was_overtaken &&
           (update->picousd != update->old_picousd || update->source != update->old_source);
}

static void store_update(struct db *db, struct name_cache *names, struct cost_update *update)
{
    static const char set_cost[] =
        "UPDATE entry SET cost_picousd = ?, cost_source = ?, reported_picousd = ?, priced_as = ?,"
        " problem = ?, flags = flags | ? WHERE ts_ns = ? AND key_low = ? AND key_high = ?"
        " AND cost_picousd = ? AND cost_source = ? AND flags = ?";
    struct entry_place at = update->place;
    int64_t priced_as = names_id(names, sb_str_of(update->priced_as), at.ts_ns);
    int64_t note = names_id(names, sb_str_of(update->note), at.ts_ns);
    sqlite3_stmt *set =
        db_query(db, set_cost, update->picousd, update->source, update->reported_picousd, priced_as,
                 note, changes_cost(update) ? ENTRY_REPRICED : 0, at.ts_ns, at.key_low, at.key_high,
                 update->old_picousd, update->old_source, update->old_flags);

    update->was_overtaken = db_change(db, set) == 0;
}

static void record_update(const struct repricing *work, const struct cost_update *update)
{
    static const char add[] =
        "INSERT INTO correction VALUES (?1, ?6, nullif(?2, 0), nullif(?3, 0), ?7, 1, ?4, ?5)"
        " ON CONFLICT DO UPDATE SET calls = calls + 1, old_picousd = old_picousd + ?4,"
        " new_picousd = new_picousd + ?5";
    int64_t until_ns = work->span.to_ns == INT64_MAX ? 0 : work->span.to_ns;
    sqlite3_stmt *record = db_query(work->db, add, work->started_ns, work->span.from_ns, until_ns,
                                    update->old_picousd, update->picousd);

    db_bind_text(record, 6, sb_str_of(cause_names[work->cause]));
    db_bind_text(record, 7, update->model);
    db_change(work->db, record);
}

static bool store_step(const struct repricing *work, struct reprice_step *step, GError **error)
{
    static const char note_progress[] = "UPDATE prices_tried SET digest = ?, before_ns = ?";
    struct db *db = work->db;

    if (work->is_dry_run || (step->updates->len == 0 && work->cause != REPRICE_NEW_PRICES))
        return true;
    db_script(db, "BEGIN IMMEDIATE");
    for (guint i = 0; i < step->updates->len; i++) {
        struct cost_update *update = &g_array_index(step->updates, struct cost_update, i);

        store_update(db, step->names, update);
        if (changes_cost(update))
            record_update(work, update);
    }
    if (work->cause == REPRICE_NEW_PRICES)
        db_change(db, db_query(db, note_progress, (int64_t)work->prices->digest,
                               step->is_last ? INT64_MAX : step->last.ts_ns));
    return db_end(db, error);
}

static void count_change(struct repricing *work, const struct cost_update *update)
{
    struct cost_change *change = sum_table_use(work->changes, update->model);

    change->calls++;
    change->old_picousd += (uint64_t)update->old_picousd;
    change->new_picousd += (uint64_t)update->picousd;
}

static void complete_step(struct repricing *work, const struct reprice_step *step)
{
    for (guint i = 0; i < step->updates->len; i++) {
        const struct cost_update *update = &g_array_index(step->updates, struct cost_update, i);

        if (changes_cost(update))
            count_change(work, update);
    }
    work->still_unpriced += step->still_unpriced;
    work->after = step->last;
    work->is_done = step->is_last;
}

bool reprice_step(struct repricing *work, GError **error)
{
    struct name_cache *names = names_new(work->db);
    struct reprice_step step = {names, call_reader_new(names),
                                g_array_new(false, false, sizeof(struct cost_update)),
                                g_string_chunk_new(TEXT_CHUNK), work->after};

    schema_begin_reading(work->db);
    find_updates(work, &step);
    bool ok = db_end(work->db, error) && store_step(work, &step, error);
    if (ok)
        complete_step(work, &step);
    g_string_chunk_free(step.text);
    g_array_unref(step.updates);
    call_reader_free(step.calls);
    names_free(names);
    return ok;
}

bool reprice_all(struct repricing *work, GError **error)
{
    while (!work->is_done) {
        if (!reprice_step(work, error))
            return false;
        if (!work->is_dry_run)
            db_let_others_write();
    }
    return work->is_dry_run || summary_complete(work->db, error);
}
