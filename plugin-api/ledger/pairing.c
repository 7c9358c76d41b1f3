#include "ledger/pairing.h"

#include "common/clock.h"
#include "ledger/call.h"

/* Most copies are within a second, and a busy ledger has many entries in ten minutes. */
static const int64_t reaches_s[] = {1, 8, 64, 600};

/* The stored key also says which source told, and to which kind of host. */
static sb_key tagged(sb_key key, bool is_from_file, bool is_daemon)
{
    key.high ^= (uint64_t)is_from_file | (uint64_t)is_daemon << 1;
    return key;
}

/* Stored once a call from that source has been counted as the entry with this key. */
static sb_key taken_key(int64_t low, int64_t high, bool is_from_file)
{
    return (sb_key){.low = ~(uint64_t)low, .high = (uint64_t)high ^ is_from_file};
}

/* A host that has had both sources has paired them itself, and knows more than the ledger. */
static bool may_have_copy(const struct pairing *pairing, struct keys *keys,
                          const struct session_call *call)
{
    bool other = !call->is_from_file;
    bool seeks_runs = pairing->is_daemon || !pairing->has_written[other];

    for (int i = 0; i < call->key_count; i++) {
        if ((seeks_runs && keys_have(keys, tagged(call->keys[i], other, false))) ||
            (!pairing->is_daemon && keys_have(keys, tagged(call->keys[i], other, true))))
            return true;
    }
    return false;
}

static sb_key taken_key_of_row(sqlite3_stmt *row, const struct ledger_entry *entry)
{
    return taken_key(sqlite3_column_int64(row, COLUMN_KEY_LOW),
                     sqlite3_column_int64(row, COLUMN_KEY_HIGH), entry->session_call.is_from_file);
}

/* A file may have the output count only from the start of the stream. */
static bool outputs_agree(sqlite3_stmt *row, const struct ledger_entry *entry)
{
    int64_t flags = sqlite3_column_int64(row, COLUMN_FLAGS) | entry->numbers[NUMBER_FLAGS];

    return flags & ENTRY_USAGE_UNSURE ||
           sqlite3_column_int64(row, COLUMN_OUTPUT) == entry->numbers[NUMBER_OUTPUT];
}

/* The nearest call with the entry's counts that is still free, or NULL. */
static sqlite3_stmt *find_copy(struct db *db, struct keys *keys, const struct ledger_entry *entry)
{
    static const char nearby[] =
        "SELECT " CALL_COLUMNS " FROM entry WHERE ts_ns BETWEEN ?1 - ?2 AND ?1 + ?2 AND kind = ?3"
        " AND input_tokens = ?4 AND cache_read_tokens = ?5 AND cache_write_tokens = ?6"
        " ORDER BY abs(ts_ns - ?1)";
    const int64_t *numbers = entry->numbers;

    for (size_t i = 0; i < G_N_ELEMENTS(reaches_s); i++) {
        sqlite3_stmt *row = db_query(db, nearby, numbers[NUMBER_TS], reaches_s[i] * NS_PER_SECOND,
                                     ENTRY_CALL, numbers[NUMBER_INPUT], numbers[NUMBER_CACHE_READ],
                                     numbers[NUMBER_CACHE_WRITE]);

        while (db_step(db, row)) {
            if (outputs_agree(row, entry) && !keys_have(keys, taken_key_of_row(row, entry)))
                return row;
        }
    }
    return NULL;
}

/* It has the final output count, or a tier that changes the price. */
static bool knows_more(const struct ledger_entry *entry, sqlite3_stmt *row)
{
    int64_t output = sqlite3_column_int64(row, COLUMN_OUTPUT);

    if (entry->numbers[NUMBER_OUTPUT] != output)
        return entry->numbers[NUMBER_OUTPUT] > output;
    return entry->texts[NAME_SERVICE_TIER].len > 0 &&
           sqlite3_column_int64(row, COLUMN_SERVICE_TIER) == 0 &&
           sqlite3_column_int64(row, COLUMN_COST_SOURCE) != SB_COST_REPORTED &&
           sqlite3_column_int64(row, COLUMN_COST) != entry->numbers[NUMBER_COST];
}

/* False if a copy stands for the entry. */
static bool settle_with_copy(struct db *db, struct keys *keys, const struct ledger_entry *entry)
{
    static const char delete[] =
        "DELETE FROM entry WHERE ts_ns = ? AND key_low = ? AND key_high = ?";
    sqlite3_stmt *row = find_copy(db, keys, entry);

    if (!row)
        return true;
    bool replaces = knows_more(entry, row);
    sb_key taken = taken_key_of_row(row, entry);
    sqlite3_stmt *deletion = db_query(db, delete, sqlite3_column_int64(row, COLUMN_TS),
                                      sqlite3_column_int64(row, COLUMN_KEY_LOW),
                                      sqlite3_column_int64(row, COLUMN_KEY_HIGH));
    sqlite3_reset(row);
    if (replaces)
        db_change(db, deletion);
    else
        keys_add(keys, taken, entry->numbers[NUMBER_TS]);
    return replaces;
}

bool pairing_admit(struct pairing *pairing, struct db *db, struct keys *keys,
                   const struct ledger_entry *entry)
{
    const struct session_call *call = &entry->session_call;
    const int64_t *numbers = entry->numbers;

    if (numbers[NUMBER_KIND] == ENTRY_WITHDRAWN)
        return true;
    if (may_have_copy(pairing, keys, call)) {
        if (!settle_with_copy(db, keys, entry))
            return false;
        keys_add(keys,
                 taken_key(numbers[NUMBER_KEY_LOW], numbers[NUMBER_KEY_HIGH], call->is_from_file),
                 numbers[NUMBER_TS]);
    }
    for (int i = 0; i < call->key_count; i++)
        keys_add(keys, tagged(call->keys[i], call->is_from_file, pairing->is_daemon),
                 numbers[NUMBER_TS]);
    pairing->has_written[call->is_from_file] = true;
    return true;
}
