/* Rows and keys each lie end to end, and the index holds row numbers. With a
 * GHashTable, each row would need an allocation larger than a small row itself. */
#include "common/sum_table.h"

#include <signalbus/text.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 16
};

struct sum_table {
    size_t row_size;
    GString *rows;
    GString *keys;
    GArray *key_ends; /* For each row, the offset in `keys` past its key's NUL. */
    uint32_t *slots;  /* A row's number plus one, or 0. At most half are taken. */
    size_t slot_count;
    uint64_t seed; /* Random, since events choose the keys. */
    bool was_saved;
    GArray *changes;
    GArray *is_changed; /* A bool for each row. */
};

struct sum_table *sum_table_new(size_t row_size)
{
    struct sum_table table = {
        .row_size = row_size,
        .rows = g_string_new(NULL),
        .keys = g_string_new(NULL),
        .key_ends = g_array_new(false, false, sizeof(size_t)),
        .slots = g_new0(uint32_t, FIRST_SLOTS),
        .slot_count = FIRST_SLOTS,
        .seed = g_random_int(),
        .changes = g_array_new(false, false, sizeof(uint32_t)),
        .is_changed = g_array_new(false, true, sizeof(bool)),
    };

    return g_memdup2(&table, sizeof table);
}

void sum_table_free(struct sum_table *table)
{
    g_string_free(table->rows, true);
    g_string_free(table->keys, true);
    g_array_unref(table->key_ends);
    g_array_unref(table->changes);
    g_array_unref(table->is_changed);
    g_free(table->slots);
    g_free(table);
}

void sum_table_empty(struct sum_table *table)
{
    g_string_truncate(table->rows, 0);
    g_string_truncate(table->keys, 0);
    g_array_set_size(table->key_ends, 0);
    g_array_set_size(table->changes, 0);
    g_array_set_size(table->is_changed, 0);
    table->was_saved = false;
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
}

size_t sum_table_count(const struct sum_table *table)
{
    return table->key_ends->len;
}

const void *sum_table_row(const struct sum_table *table, size_t number)
{
    return table->rows->str + number * table->row_size;
}

sb_str sum_table_key(const struct sum_table *table, size_t number)
{
    size_t start = number ? g_array_index(table->key_ends, size_t, number - 1) : 0;
    size_t end = g_array_index(table->key_ends, size_t, number);

    return (sb_str){table->keys->str + start, end - start - 1};
}

size_t sum_table_number_of(const struct sum_table *table, const void *row)
{
    return (size_t)((const char *)row - table->rows->str) / table->row_size;
}

/* The key's slot, or the free one where it belongs. */
static uint32_t *slot_of(const struct sum_table *table, sb_str key)
{
    size_t mask = table->slot_count - 1;

    key.ptr = key.len ? key.ptr : "";
    size_t at = XXH3_64bits_withSeed(key.ptr, key.len, table->seed) & mask;
    while (table->slots[at] && !sb_str_equal(sum_table_key(table, table->slots[at] - 1), key))
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void grow_index(struct sum_table *table)
{
    g_free(table->slots);
    table->slot_count *= 2;
    table->slots = g_new0(uint32_t, table->slot_count);
    for (uint32_t number = 0; number < sum_table_count(table); number++)
        *slot_of(table, sum_table_key(table, number)) = number + 1;
}

static void *change_row(struct sum_table *table, uint32_t number)
{
    bool *is_changed = &g_array_index(table->is_changed, bool, number);

    if (!*is_changed)
        g_array_append_val(table->changes, number);
    *is_changed = true;
    return table->rows->str + number * table->row_size;
}

static void *add_row(struct sum_table *table, sb_str key)
{
    if (2 * sum_table_count(table) == table->slot_count)
        grow_index(table);
    *slot_of(table, key) = table->key_ends->len + 1;
    sb_text_add(table->keys, key.ptr, key.len);
    sb_text_add(table->keys, "", 1);
    g_array_append_val(table->key_ends, table->keys->len);

    char *row = sb_text_reserve(table->rows, table->row_size);
    sb_text_end(table->rows, row + table->row_size);
    memset(row, 0, table->row_size);
    g_array_set_size(table->is_changed, table->key_ends->len);
    return change_row(table, table->key_ends->len - 1);
}

const void *sum_table_find(const struct sum_table *table, sb_str key)
{
    uint32_t slot = *slot_of(table, key);

    return slot ? sum_table_row(table, slot - 1) : NULL;
}

void *sum_table_use_existing(struct sum_table *table, sb_str key)
{
    uint32_t slot = *slot_of(table, key);

    return slot ? change_row(table, slot - 1) : NULL;
}

void *sum_table_use(struct sum_table *table, sb_str key)
{
    void *row = sum_table_use_existing(table, key);

    return row ? row : add_row(table, key);
}

void *sum_table_use_number(struct sum_table *table, size_t number)
{
    return change_row(table, (uint32_t)number);
}

size_t sum_table_row_size(const struct sum_table *table)
{
    return table->row_size;
}

const GArray *sum_table_changes(const struct sum_table *table)
{
    return table->was_saved ? table->changes : NULL;
}

void sum_table_note_saved(struct sum_table *table)
{
    for (guint i = 0; i < table->changes->len; i++)
        g_array_index(table->is_changed, bool, g_array_index(table->changes, uint32_t, i)) = false;
    g_array_set_size(table->changes, 0);
    table->was_saved = true;
}
