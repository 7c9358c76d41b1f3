#include "ledger/reader.h"

#include "common/json_writer.h"
#include "ledger/members.h"
#include "ledger/stretch.h"

#define LABEL_SETS " FROM name WHERE text >= '{\"' AND text < '{#'"

enum {
    SAMPLED_LABEL_SETS = 2000
};

struct ledger_reader *ledger_begin(struct db *db, GTimeZone *zone, struct span span)
{
    struct ledger_reader reader = {
        db, names_new(db), zone, span,
        .stretches = g_ptr_array_new_with_free_func((GDestroyNotify)stretch_free)};

    /* Queries read most pages once, and fresh memory for each costs more than the reading. */
    db_script(db, "PRAGMA cache_size = -1024");
    schema_begin_reading(db);
    return g_memdup2(&reader, sizeof reader);
}

bool ledger_end(struct ledger_reader *reader, GError **error)
{
    bool ok = db_end(reader->db, error);

    g_ptr_array_unref(reader->stretches);
    g_clear_pointer(&reader->late, late_costs_free);
    names_free(reader->names);
    g_free(reader);
    return ok;
}

void ledger_use_filter(struct ledger_reader *reader, struct ledger_filter *filter)
{
    reader->filter = filter;
    for (guint i = 0; i < reader->stretches->len; i++)
        g_array_set_size(((struct stretch *)reader->stretches->pdata[i])->filtered, 0);
}

void ledger_use_prices(struct ledger_reader *reader, const struct ledger_prices *prices)
{
    g_clear_pointer(&reader->late, late_costs_free);
    reader->late = late_costs_new(reader->db, reader->names, prices);
    g_ptr_array_set_size(reader->stretches, 0);
}

void ledger_cancel_when(struct ledger_reader *reader, bool (*is_cancelled)(void *data), void *data)
{
    reader->is_cancelled = is_cancelled;
    reader->cancel_data = data;
}

bool ledger_goes_on(const struct ledger_reader *reader)
{
    if (reader->is_cancelled && reader->is_cancelled(reader->cancel_data))
        db_fail(reader->db, SQLITE_INTERRUPT, "the query was cancelled");
    return !ledger_has_failed(reader);
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

GStrv ledger_label_names(const struct ledger_reader *reader)
{
    static const char sets[] = "SELECT text" LABEL_SETS " LIMIT ?";
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    sqlite3_stmt *row = db_query(reader->db, sets, SAMPLED_LABEL_SETS);
    guint count;

    while (db_step(reader->db, row)) {
        for (sb_str set = db_bytes(row, 0); members_next(&set, name, value);)
            g_hash_table_add(names, g_strdup(name->str));
    }
    g_autofree void **keys = g_hash_table_get_keys_as_array(names, &count);
    qsort(keys, count, sizeof *keys, compare_names);
    return g_strdupv((char **)keys);
}

bool ledger_has_label(const struct ledger_reader *reader, const char *name)
{
    sqlite3_stmt *find = db_query(reader->db, "SELECT 1" LABEL_SETS " AND instr(text, ?)");
    g_autoptr(GString) key = g_string_new(NULL);

    json_put_key(&(struct json_writer){key}, sb_str_of(name));
    db_bind_text(find, 1, sb_text_view(key));
    return db_number(reader->db, find, false);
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

int64_t ledger_first_time(const struct ledger_reader *reader)
{
    static const int64_t year_2000_ns = 946684800000000000;
    int64_t first_ns = ledger_next_time(reader, year_2000_ns);

    return first_ns < INT64_MAX ? first_ns : ledger_next_time(reader, 0);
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
