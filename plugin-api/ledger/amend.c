#include "ledger/amend.h"

#include "ledger/call.h"
#include "ledger/numbering.h"
#include "ledger/schema.h"

#define AT_PLACE " FROM entry WHERE ts_ns = ? AND key_low = ? AND key_high = ?"

struct column_pair {
    enum entry_column stored;
    int own; /* An entry_number, or an entry_text. */
};

// clang-format off
static const struct column_pair billed_numbers[] = {
    {COLUMN_TOTAL_TOKENS, NUMBER_TOTAL_TOKENS}, {COLUMN_INPUT, NUMBER_INPUT},
    {COLUMN_CACHE_READ, NUMBER_CACHE_READ}, {COLUMN_CACHE_WRITE, NUMBER_CACHE_WRITE},
    {COLUMN_OUTPUT, NUMBER_OUTPUT}, {COLUMN_REASONING, NUMBER_REASONING},
    {COLUMN_CACHE_WRITE_1H, NUMBER_CACHE_WRITE_1H}, {COLUMN_WEB_SEARCHES, NUMBER_WEB_SEARCHES},
};
static const struct column_pair billed_names[] = {
    {COLUMN_SUBJECT, NAME_SUBJECT}, {COLUMN_PROVIDER, NAME_PROVIDER},
    {COLUMN_SERVICE_TIER, NAME_SERVICE_TIER},
};
// clang-format on

/* Writers whose filters differ may share a file, so one that has the event beats one that lost it.
 */
static int64_t rank_of(int64_t flags, int64_t kind)
{
    return 2 * (flags >> ENTRY_REVISION_SHIFT) + (kind != ENTRY_WITHDRAWN);
}

static sb_str name_at(struct name_cache *names, sqlite3_stmt *row, enum entry_column column)
{
    return names_text(names, sqlite3_column_int64(row, column));
}

static bool is_billed_alike(struct name_cache *names, sqlite3_stmt *row,
                            const struct ledger_entry *entry)
{
    int64_t changed_flags = sqlite3_column_int64(row, COLUMN_FLAGS) ^ entry->numbers[NUMBER_FLAGS];

    for (size_t i = 0; i < G_N_ELEMENTS(billed_numbers); i++) {
        if (sqlite3_column_int64(row, billed_numbers[i].stored) !=
            entry->numbers[billed_numbers[i].own])
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(billed_names); i++) {
        if (!sb_str_equal(name_at(names, row, billed_names[i].stored),
                          entry->texts[billed_names[i].own]))
            return false;
    }
    return !(changed_flags & ENTRY_HAS_USAGE) &&
           sb_str_equal(db_bytes(row, COLUMN_DETAILS), entry->texts[TEXT_DETAILS]);
}

/* The host knows nothing of corrections, and would bring the old cost back with a new agent. */
static void keep_corrected_cost(struct name_cache *names, sqlite3_stmt *row,
                                struct ledger_entry *entry)
{
    int64_t *numbers = entry->numbers;

    if (numbers[NUMBER_KIND] != ENTRY_CALL ||
        !(sqlite3_column_int64(row, COLUMN_FLAGS) & ENTRY_REPRICED) ||
        cost_is_bill(numbers[NUMBER_COST_SOURCE], numbers[NUMBER_FLAGS]) ||
        !is_billed_alike(names, row, entry))
        return;
    numbers[NUMBER_COST] = sqlite3_column_int64(row, COLUMN_COST);
    numbers[NUMBER_COST_SOURCE] = sqlite3_column_int64(row, COLUMN_COST_SOURCE);
    numbers[NUMBER_REPORTED_COST] = sqlite3_column_int64(row, COLUMN_REPORTED_COST);
    numbers[NUMBER_FLAGS] |= ENTRY_REPRICED;
    entry->texts[NAME_PRICED_AS] = name_at(names, row, COLUMN_PRICED_AS);
    entry->cost_note = name_at(names, row, COLUMN_PROBLEM);
}

static sqlite3_stmt *query_at(struct db *db, const char *sql, const struct ledger_entry *entry)
{
    return db_query(db, sql, entry->numbers[NUMBER_TS], entry->numbers[NUMBER_KEY_LOW],
                    entry->numbers[NUMBER_KEY_HIGH]);
}

/* With no row at this time, the event was first seen with another, and that one counts. */
static bool prepare_successor(const struct inserter *inserter, struct ledger_entry *entry)
{
    g_autoptr(sqlite3_stmt) row = query_at(inserter->db, "SELECT " CALL_COLUMNS AT_PLACE, entry);

    if (!db_step(inserter->db, row) ||
        rank_of(entry->numbers[NUMBER_FLAGS], entry->numbers[NUMBER_KIND]) <=
            rank_of(sqlite3_column_int64(row, COLUMN_FLAGS),
                    sqlite3_column_int64(row, COLUMN_KIND)))
        return false;
    keep_corrected_cost(inserter->names, row, entry);
    return true;
}

bool amend_entry(struct inserter *inserter, const struct ledger_entry *entry)
{
    struct ledger_entry successor = *entry;

    if (!prepare_successor(inserter, &successor))
        return false;
    db_change(inserter->db, query_at(inserter->db, "DELETE" AT_PLACE, entry));
    return entry_insert(inserter, &successor);
}

static bool can_replace(const struct ledger_entry *amendment, const struct ledger_entry *entry)
{
    const int64_t *now = amendment->numbers;
    const int64_t *was = entry->numbers;

    return now[NUMBER_TS] == was[NUMBER_TS] && now[NUMBER_KEY_HIGH] == was[NUMBER_KEY_HIGH] &&
           !(was[NUMBER_FLAGS] & ENTRY_REPRICED) && !entry->is_amendment &&
           rank_of(now[NUMBER_FLAGS], now[NUMBER_KIND]) >
               rank_of(was[NUMBER_FLAGS], was[NUMBER_KIND]);
}

void amend_batch(struct entry_batch *batch)
{
    struct ledger_entry *entries = (void *)batch->entries->data;
    g_autofree guint *places = g_new(guint, batch->entries->len + 1); /* By number. */
    struct numbering by_key;
    guint kept = 0;

    numbering_init(&by_key);
    for (guint i = 0; i < batch->entries->len; i++) {
        const struct ledger_entry *entry = &entries[i];
        guint place = kept;

        places[by_key.count] = kept;
        if (entry->time_may_differ)
            place = places[numbering_get(&by_key, 0, (uint64_t)entry->numbers[NUMBER_KEY_LOW])];
        if (place == kept || !entry->is_amendment || !can_replace(entry, &entries[place]))
            place = kept++;
        if (place != i)
            entries[place] = *entry;
    }
    g_array_set_size(batch->entries, kept);
    numbering_clear(&by_key);
}
