#include "ledger/keys.h"

#include "ledger/schema.h"

enum {
    MOST_NEW_KEYS = 1 << 18,
    SLOTS = 2 * MOST_NEW_KEYS,
    FILTER_WORDS = 1 << 20,
    LOOKUPS_PER_FILLING = 256,
    KEYS_PER_FILLING = 4096,
};

/* Little-endian, as in new_keys.packed. */
struct key {
    int64_t high;
    int64_t low;
    int64_t day;
};

struct keys {
    struct db *db;
    size_t count;
    size_t saved;
    struct key new[MOST_NEW_KEYS];
    uint32_t slots[SLOTS]; /* Open addressing: a place in `new` plus one, or 0. */

    /* A Bloom filter, which spares most look-ups in old_key. It is filled as look-ups
     * happen, so a start costs nothing, and has every key whose `high` is below `filled_to`. */
    uint64_t filter[FILTER_WORDS];
    int64_t filled_to;
    uint64_t lookups;
};

static uint64_t scramble(int64_t high, int64_t low)
{
    return (uint64_t)(high ^ low) * 0x9e3779b97f4a7c15;
}

/* The key's word of the filter, and its bits there. */
static uint64_t *filter_word(struct keys *keys, int64_t high, int64_t low, uint64_t *bits)
{
    uint64_t hash = scramble(high, low);

    *bits = 0;
    for (int shift = 20; shift < 44; shift += 6)
        *bits |= UINT64_C(1) << (hash >> shift & 63);
    return &keys->filter[(hash >> 44) % FILTER_WORDS];
}

static void filter_add(struct keys *keys, int64_t high, int64_t low)
{
    uint64_t bits;
    uint64_t *word = filter_word(keys, high, low, &bits);

    *word |= bits;
}

static void fill_filter(struct keys *keys)
{
    static const char next[] =
        "SELECT high, low FROM old_key WHERE high >= ? ORDER BY high LIMIT ?";
    sqlite3_stmt *row = db_query(keys->db, next, keys->filled_to, KEYS_PER_FILLING);
    int count = 0;

    for (; db_step(keys->db, row); count++) {
        keys->filled_to = sqlite3_column_int64(row, 0);
        filter_add(keys, keys->filled_to, sqlite3_column_int64(row, 1));
    }
    if (count < KEYS_PER_FILLING)
        keys->filled_to = INT64_MAX;
}

static bool is_old(struct keys *keys, int64_t high, int64_t low)
{
    static const char find[] = "SELECT 1 FROM old_key WHERE high = ? AND low = ?";
    uint64_t bits;
    const uint64_t *word = filter_word(keys, high, low, &bits);

    if (high < keys->filled_to && (*word & bits) != bits)
        return false;
    if (high >= keys->filled_to && ++keys->lookups % LOOKUPS_PER_FILLING == 0)
        fill_filter(keys);
    return db_number(keys->db, db_query(keys->db, find, high, low), 0);
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *slot_for(struct keys *keys, const struct key *key)
{
    size_t at = (size_t)(scramble(key->high, key->low) >> 40);

    for (;; at++) {
        uint32_t *slot = &keys->slots[at % SLOTS];

        if (!*slot || memcmp(&keys->new[*slot - 1], key, offsetof(struct key, day)) == 0)
            return slot;
    }
}

static void remember(struct keys *keys, const struct key *key)
{
    keys->new[keys->count] = *key;
    keys->count++;
    *slot_for(keys, key) = (uint32_t)keys->count;
}

struct keys *keys_load(struct db *db)
{
    struct keys *keys = g_new0(struct keys, 1);
    sqlite3_stmt *row = db_query(db, "SELECT packed FROM new_keys");
    struct key key;

    while (db_step(db, row)) {
        sb_str packed = db_bytes(row, 0);

        if (packed.len / sizeof key > MOST_NEW_KEYS - keys->count)
            db_fail(db, SQLITE_CORRUPT, "the table new_keys is damaged");
        for (size_t at = 0; !db->error && at + sizeof key <= packed.len; at += sizeof key)
            remember(keys, memcpy(&key, packed.ptr + at, sizeof key));
    }
    keys->db = db;
    keys->saved = keys->count;
    keys->filled_to = INT64_MIN;
    return keys;
}

void keys_free(struct keys *keys)
{
    g_free(keys);
}

static int compare_keys(const void *first, const void *second)
{
    int64_t a = GINT64_FROM_LE(((const struct key *)first)->high);
    int64_t b = GINT64_FROM_LE(((const struct key *)second)->high);

    return (a > b) - (a < b);
}

void keys_settle(struct keys *keys)
{
    struct db *db = keys->db;

    qsort(keys->new, keys->count, sizeof *keys->new, compare_keys);
    for (const struct key *key = keys->new; key < keys->new + keys->count; key++) {
        int64_t high = GINT64_FROM_LE(key->high);
        int64_t low = GINT64_FROM_LE(key->low);

        filter_add(keys, high, low);
        db_change(db, db_query(db, "INSERT OR IGNORE INTO old_key VALUES (?, ?, ?)", high, low,
                               GINT64_FROM_LE(key->day)));
    }
    db_script(db, "DELETE FROM new_keys");
    memset(keys->slots, 0, sizeof keys->slots);
    keys->count = 0;
    keys->saved = 0;
}

static struct key packed(sb_key key, int64_t ts_ns)
{
    return (struct key){GINT64_TO_LE(key.high), GINT64_TO_LE(key.low),
                        GINT64_TO_LE(ts_ns / NS_PER_DAY)};
}

bool keys_have(struct keys *keys, sb_key key)
{
    struct key sought = packed(key, 0);

    return *slot_for(keys, &sought) || is_old(keys, (int64_t)key.high, (int64_t)key.low);
}

bool keys_add(struct keys *keys, sb_key key, int64_t ts_ns)
{
    struct key added = packed(key, ts_ns);

    if (keys_have(keys, key))
        return false;
    if (keys->count == MOST_NEW_KEYS)
        keys_settle(keys);
    remember(keys, &added);
    return true;
}

void keys_save(struct keys *keys)
{
    if (keys->saved == keys->count)
        return;
    sqlite3_stmt *append = db_query(keys->db, "INSERT INTO new_keys VALUES (?)");
    sqlite3_bind_blob64(append, 1, keys->new + keys->saved,
                        (keys->count - keys->saved) * sizeof *keys->new, SQLITE_STATIC);
    db_change(keys->db, append);
    keys->saved = keys->count;
}
