#include "keys.h"

#include "schema.h"

enum {
    MOST_NEW_KEYS = 1 << 18,
    SLOTS = 2 * MOST_NEW_KEYS,
};

/* Little-endian, as in new_keys.packed. */
struct key {
    int64_t high;
    int64_t low;
    int64_t day;
};

struct keys {
    struct db *db;
    bool has_old;
    size_t count;
    size_t saved;
    struct key new[MOST_NEW_KEYS];
    uint32_t slots[SLOTS]; /* Open addressing: a place in `new` plus one, or 0. */
};

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *slot_for(struct keys *keys, const struct key *key)
{
    size_t at = (size_t)((uint64_t)(key->high ^ key->low) * 0x9e3779b97f4a7c15 >> 40);

    for (;; at++) {
        uint32_t *slot = &keys->slots[at % SLOTS];

        if (!*slot || memcmp(&keys->new[*slot - 1], key, offsetof(struct key, day)) == 0)
            return slot;
    }
}

static void remember(struct keys *keys, const struct key *key)
{
    keys->new[keys->count] = *key;
    *slot_for(keys, key) = (uint32_t)++keys->count;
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
    keys->has_old = db_number(db, db_query(db, "SELECT 1 FROM old_key"), 0);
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
    for (const struct key *key = keys->new; key < keys->new + keys->count; key++)
        db_change(db, db_query(db, "INSERT OR IGNORE INTO old_key VALUES (?, ?, ?)",
                               GINT64_FROM_LE(key->high), GINT64_FROM_LE(key->low),
                               GINT64_FROM_LE(key->day)));
    db_script(db, "DELETE FROM new_keys");
    memset(keys->slots, 0, sizeof keys->slots);
    keys->has_old |= keys->count > 0;
    keys->count = keys->saved = 0;
}

bool keys_add(struct keys *keys, const struct entry *entry)
{
    static const char find_old[] = "SELECT 1 FROM old_key WHERE high = ? AND low = ?";
    int64_t high = entry->numbers[NUMBER_KEY_HIGH];
    int64_t low = entry->numbers[NUMBER_KEY_LOW];
    struct key key = {GINT64_TO_LE(high), GINT64_TO_LE(low),
                      GINT64_TO_LE(entry->numbers[NUMBER_TS] / NS_PER_DAY)};

    if (*slot_for(keys, &key) ||
        (keys->has_old && db_number(keys->db, db_query(keys->db, find_old, high, low), 0)))
        return false;
    if (keys->count == MOST_NEW_KEYS)
        keys_settle(keys);
    remember(keys, &key);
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
