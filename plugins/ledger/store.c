#include "store.h"

#include "adopt.h"
#include "keys.h"
#include "retention.h"
#include "schema.h"
#include "summary.h"

enum {
    QUIET_S = 2,
    ENTRIES_PER_TIDYING = 65536,
};

struct store {
    char *path;
    struct db *db;
    struct retention retention;
    bool summaries_due;

    /* Copies of what the file held at `data_version`, made when first needed. */
    struct names *names;
    struct keys *keys;
    int64_t data_version;
};

struct store *store_new(const char *path, int64_t keep_ms)
{
    struct store store = {g_strdup(path), .retention.keep_ms = keep_ms, .summaries_due = true};

    return g_memdup2(&store, sizeof store);
}

static void forget_copies(struct store *store)
{
    g_clear_pointer(&store->names, names_free);
    g_clear_pointer(&store->keys, keys_free);
}

static void close_file(struct store *store)
{
    forget_copies(store);
    g_clear_pointer(&store->db, db_close);
}

void store_free(struct store *store)
{
    close_file(store);
    g_free(store->path);
    g_free(store);
}

/* Entries written to a file that was deleted or renamed would be missing from reports. */
static void close_if_moved(struct store *store)
{
    int has_moved = false;

    sqlite3_file_control(store->db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (!has_moved)
        return;
    /* The log keeps its old name, so what it holds must reach the file now. */
    db_script(store->db, "PRAGMA wal_checkpoint(TRUNCATE)");
    close_file(store);
}

bool store_open(struct store *store, GError **error)
{
    if (store->db)
        close_if_moved(store);
    if (!store->db)
        store->db = schema_open_or_create(store->path, error);
    return store->db != NULL;
}

static bool begin(struct store *store, GError **error)
{
    if (!store_open(store, error))
        return false;
    db_script(store->db, "BEGIN IMMEDIATE");
    int64_t version = db_number(store->db, db_query(store->db, "PRAGMA data_version"), 0);
    if (version != store->data_version)
        forget_copies(store);
    store->data_version = version;
    return true;
}

static bool end(struct store *store, GError **error)
{
    if (store->keys)
        keys_save(store->keys);
    if (db_end(store->db, error))
        return true;
    forget_copies(store);
    store->summaries_due = true;
    return false;
}

static struct keys *keys_of(struct store *store)
{
    return store->keys ? store->keys : (store->keys = keys_load(store->db));
}

static int compare_times(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;

    return (a > b) - (a < b);
}

static void outdate_summaries(struct db *db, GArray *added)
{
    g_array_sort(added, compare_times);
    const int64_t *times = (const void *)added->data;

    for (guint first = 0, last = 0; last < added->len; last++) {
        if (last + 1 == added->len || times[last + 1] / QUARTER_NS != times[first] / QUARTER_NS) {
            summary_outdate(db, times[first], times[last]);
            first = last + 1;
        }
    }
}

/* Returns how many were too old. */
static uint64_t insert_entries(struct store *store, const GArray *entries)
{
    g_autoptr(GArray) added = g_array_sized_new(false, false, sizeof(int64_t), entries->len);
    struct inserter inserter = {store->db, store->names};
    uint64_t expired = 0;

    for (guint i = 0; i < entries->len && !store->db->error; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);

        if (entry->numbers[NUMBER_TS] < store->retention.cutoff_ns) {
            expired++;
        } else if ((!entry->time_may_differ || keys_add(keys_of(store), entry)) &&
                   entry_insert(&inserter, entry)) {
            adopt_after_insert(store->db, entry);
            g_array_append_vals(added, &entry->numbers[NUMBER_TS], 1);
        }
    }
    outdate_summaries(store->db, added);
    return expired;
}

static void advance_retention(struct store *store)
{
    if (retention_advance(&store->retention))
        keys_settle(keys_of(store));
}

bool store_write(struct store *store, const struct batch *batch, uint64_t *expired, GError **error)
{
    if (!begin(store, error))
        return false;
    advance_retention(store);
    if (!store->names)
        store->names = names_new(store->db);
    if ((*expired = insert_entries(store, batch->entries)) > 0)
        retention_note_loss(&store->retention, store->db);
    /* Twice the pace of arrival keeps up under any load. */
    store->summaries_due = summary_catch_up(store->db, 2 * (int64_t)batch->entries->len, QUIET_S);
    return end(store, error);
}

bool store_tidy(struct store *store, int64_t for_ms, bool is_last, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + for_ms * 1000;
    struct retention ahead = store->retention;
    bool is_due = retention_advance(&ahead) || ahead.is_due || store->summaries_due;

    while (is_due && g_get_monotonic_time() < deadline_us) {
        if (!begin(store, error))
            return false;
        int64_t changes = sqlite3_total_changes64(store->db->handle);
        advance_retention(store);
        if (store->retention.is_due) {
            retention_step(&store->retention, store->db);
            g_clear_pointer(&store->names, names_free);
            store->summaries_due = true;
        } else {
            store->summaries_due =
                summary_catch_up(store->db, ENTRIES_PER_TIDYING, is_last ? 0 : QUIET_S);
            is_due = store->summaries_due && sqlite3_total_changes64(store->db->handle) > changes;
        }
        if (!end(store, error))
            return false;
    }
    return true;
}
