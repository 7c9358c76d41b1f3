#include "ledger/writer.h"

#include "common/clock.h"
#include "ledger/amend.h"
#include "ledger/pairing.h"
#include "ledger/reprice.h"
#include "ledger/retention.h"
#include "ledger/schema.h"
#include "ledger/summary.h"

#include <sys/stat.h>

enum {
    QUIET_S = 2,
    ENTRIES_PER_TIDYING = 65536,
};

struct ledger_writer {
    char *path;
    struct db *db;
    struct stat left_as; /* The file when its log was last emptied. */
    bool has_log;        /* Some of what was written may be in the write-ahead log alone. */
    struct retention retention;
    struct pairing pairing;
    bool summaries_due;
    struct repricing repricing; /* Not begun while its `db` is NULL. */
    struct ledger_prices prices;

    /* Copies of what the file held at `data_version`, made when first needed. */
    struct name_cache *names;
    struct keys *keys;
    int64_t data_version;
};

struct ledger_writer *writer_new(const char *path, int64_t keep_ms, bool is_daemon)
{
    struct ledger_writer writer = {g_strdup(path), .retention.keep_ms = keep_ms,
                                   .pairing.is_daemon = is_daemon, .summaries_due = true};

    return g_memdup2(&writer, sizeof writer);
}

struct steady_clock *writer_clock(struct ledger_writer *writer)
{
    return &writer->retention.clock;
}

struct ledger_file writer_file(const struct ledger_writer *writer)
{
    uint64_t salt = writer->has_log ? predecessor_log_salt(writer->path) : 0;

    return (struct ledger_file){writer->left_as.st_ino, writer->left_as.st_mtime, salt};
}

static void forget_copies(struct ledger_writer *writer)
{
    g_clear_pointer(&writer->names, names_free);
    g_clear_pointer(&writer->keys, keys_free);
}

static void stop_repricing(struct ledger_writer *writer)
{
    reprice_clear(&writer->repricing);
    writer->repricing = (struct repricing){0};
}

/* The log keeps its name when the file is renamed, and would be applied to whatever
 * takes the file's place. So nothing is left in it for longer than need be. */
static void empty_log(struct ledger_writer *writer)
{
    writer->has_log = !db_empty_log(writer->db);
    stat(writer->path, &writer->left_as);
}

static void close_file(struct ledger_writer *writer)
{
    if (writer->db && writer->has_log)
        empty_log(writer);
    stop_repricing(writer);
    forget_copies(writer);
    g_clear_pointer(&writer->db, db_close);
}

void writer_free(struct ledger_writer *writer)
{
    close_file(writer);
    g_free(writer->path);
    g_free(writer);
}

/* Whether the path leads to another file now, or something was copied over this one. */
static bool was_replaced(const struct ledger_writer *writer)
{
    const struct stat *left_as = &writer->left_as;
    struct stat now;
    int has_moved = false;

    sqlite3_file_control(writer->db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved || stat(writer->path, &now) != 0)
        return true;
    return !writer->has_log && (now.st_size != left_as->st_size ||
                                memcmp(&now.st_mtim, &left_as->st_mtim, sizeof now.st_mtim) != 0);
}

static bool open_file(struct ledger_writer *writer, GError **error)
{
    if (!(writer->db = schema_open_or_create(writer->path, error)))
        return false;
    predecessor_note_origin(writer->db, writer->path);
    retention_resume(&writer->retention, writer->db);
    writer->summaries_due = true;
    empty_log(writer);
    return db_end(writer->db, error);
}

bool writer_open(struct ledger_writer *writer, GError **error)
{
    if (writer->db && writer->has_log)
        empty_log(writer);
    if (writer->db && was_replaced(writer)) {
        if (writer->has_log) {
            db_fail(writer->db, SQLITE_BUSY, "it was moved, and a reader still has it open");
            return db_end(writer->db, error);
        }
        close_file(writer);
    }
    return writer->db || open_file(writer, error);
}

static bool begin(struct ledger_writer *writer, GError **error)
{
    if (!writer_open(writer, error))
        return false;
    db_script(writer->db, "BEGIN IMMEDIATE");
    int64_t version = db_number(writer->db, db_query(writer->db, "PRAGMA data_version"), 0);
    if (version != writer->data_version)
        forget_copies(writer);
    writer->data_version = version;
    return true;
}

static bool end(struct ledger_writer *writer, GError **error)
{
    if (writer->keys)
        keys_save(writer->keys);
    bool ok = db_end(writer->db, error);

    empty_log(writer);
    if (ok)
        return true;
    forget_copies(writer);
    writer->summaries_due = true;
    return false;
}

static struct keys *keys_of(struct ledger_writer *writer)
{
    if (!writer->keys)
        writer->keys = keys_load(writer->db);
    return writer->keys;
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

static bool admit(struct ledger_writer *writer, const struct ledger_entry *entry)
{
    return entry->session_call.key_count == 0 ||
           pairing_admit(&writer->pairing, writer->db, keys_of(writer), entry);
}

/* False if it changed nothing. */
static bool store_entry(struct ledger_writer *writer, struct inserter *inserter,
                        const struct ledger_entry *entry)
{
    const int64_t *numbers = entry->numbers;
    sb_key key = {.low = (uint64_t)numbers[NUMBER_KEY_LOW],
                  .high = (uint64_t)numbers[NUMBER_KEY_HIGH]};

    if (!entry->time_may_differ || keys_add(keys_of(writer), key, numbers[NUMBER_TS]))
        return admit(writer, entry) && entry_insert(inserter, entry);
    return entry->is_amendment && amend_entry(inserter, entry);
}

/* Returns how many were too old. */
static uint64_t insert_entries(struct ledger_writer *writer, const GArray *entries)
{
    g_autoptr(GArray) added = g_array_sized_new(false, false, sizeof(int64_t), entries->len);
    struct inserter inserter = {writer->db, writer->names};
    uint64_t expired = 0;

    for (guint i = 0; i < entries->len && !writer->db->error; i++) {
        const struct ledger_entry *entry = &g_array_index(entries, struct ledger_entry, i);

        if (entry->numbers[NUMBER_TS] < writer->retention.cutoff_ns) {
            expired++;
        } else if (store_entry(writer, &inserter, entry)) {
            g_array_append_vals(added, &entry->numbers[NUMBER_TS], 1);
        }
    }
    outdate_summaries(writer->db, added);
    return expired;
}

static void advance_retention(struct ledger_writer *writer)
{
    if (!retention_advance(&writer->retention))
        return;
    retention_save_clock(&writer->retention, writer->db);
    keys_settle(keys_of(writer));
}

bool writer_write(struct ledger_writer *writer, const struct entry_batch *batch, uint64_t *expired,
                  GError **error)
{
    if (!begin(writer, error))
        return false;
    advance_retention(writer);
    if (!writer->names)
        writer->names = names_new(writer->db);
    *expired = insert_entries(writer, batch->entries);
    if (*expired > 0)
        retention_note_loss(&writer->retention, writer->db);
    /* Twice the pace of arrival keeps up under any load. */
    writer->summaries_due = summary_catch_up(writer->db, 2 * (int64_t)batch->entries->len, QUIET_S);
    return end(writer, error);
}

bool writer_tidy(struct ledger_writer *writer, int64_t for_ms, bool is_last, GError **error)
{
    int64_t deadline_ms = clock_ms() + for_ms;

    if (!writer_open(writer, error))
        return false;
    struct retention ahead = writer->retention;
    bool is_due = retention_advance(&ahead) || ahead.is_due || writer->summaries_due;

    while (is_due && clock_ms() < deadline_ms) {
        if (!begin(writer, error))
            return false;
        int64_t changes = sqlite3_total_changes64(writer->db->handle);
        advance_retention(writer);
        if (writer->retention.is_due) {
            retention_step(&writer->retention, writer->db);
            g_clear_pointer(&writer->names, names_free);
            writer->summaries_due = true;
        } else {
            writer->summaries_due =
                summary_catch_up(writer->db, ENTRIES_PER_TIDYING, is_last ? 0 : QUIET_S);
            is_due = writer->summaries_due && sqlite3_total_changes64(writer->db->handle) > changes;
        }
        if (!end(writer, error))
            return false;
    }
    return true;
}

bool writer_price_unpriced(struct ledger_writer *writer, const struct ledger_prices *prices,
                           int64_t for_ms, GError **error)
{
    int64_t deadline_ms = clock_ms() + for_ms;
    struct repricing *work = &writer->repricing;

    if (work->is_done && prices->digest == writer->prices.digest)
        return true;
    if (!writer_open(writer, error))
        return false;
    if (!work->db || prices->digest != writer->prices.digest) {
        stop_repricing(writer);
        writer->prices = *prices;
        *work = (struct repricing){writer->db, &writer->prices, REPRICE_NEW_PRICES, {0, INT64_MAX}};
        reprice_init(work);
    }
    while (!work->is_done) {
        g_clear_pointer(&writer->names, names_free);
        writer->summaries_due = true;
        bool ok = reprice_step(work, error);

        empty_log(writer);
        if (!ok)
            return false;
        if (clock_ms() >= deadline_ms)
            break;
    }
    return true;
}
