#include "ledger/cell_table.h"

#include "ledger/hash.h"

enum {
    KEY_NUMBERS_SIZE = offsetof(struct cell_key, run),
    LEAST_ROOM = 16
};

guint cell_key_hash(const void *key)
{
    sb_str run = ((const struct cell_key *)key)->run;
    uint64_t hash = hash_str((sb_str){key, KEY_NUMBERS_SIZE}, 0);

    return (guint)(run.len ? hash_str(run, hash) : hash);
}

gboolean cell_key_equal(const void *first, const void *second)
{
    const struct cell_key *a = first;
    const struct cell_key *b = second;

    return memcmp(a, b, KEY_NUMBERS_SIZE) == 0 && sb_str_equal(a->run, b->run);
}

static void cell_free(void *data)
{
    struct cell *cell = data;

    for (int timed = 0; timed < TIMED_KINDS; timed++)
        g_free(cell->durations[timed].bytes);
    g_free(cell);
}

struct cell_table *cell_table_new(void)
{
    struct cell_table table = {g_ptr_array_new_with_free_func(cell_free),
                               g_hash_table_new(cell_key_hash, cell_key_equal)};

    return g_memdup2(&table, sizeof table);
}

void cell_table_free(struct cell_table *table)
{
    g_hash_table_unref(table->index);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

static struct cell *start_cell(struct cell_table *table, const struct cell_key *key)
{
    struct cell *cell = g_malloc(sizeof *cell + key->run.len);

    *cell = (struct cell){*key};
    if (key->run.len)
        cell->key.run.ptr = memcpy(cell + 1, key->run.ptr, key->run.len);
    g_ptr_array_add(table->cells, cell);
    g_hash_table_add(table->index, cell);
    return cell;
}

/* A list's room is a power of two that follows from its length, and so needs no field. */
static size_t room_for(size_t len)
{
    return len ? (size_t)1 << g_bit_storage(MAX(len, LEAST_ROOM) - 1) : 0;
}

static void append_durations(struct durations *list, struct durations more)
{
    if (more.len == 0)
        return;
    if (list->len + more.len > room_for(list->len))
        list->bytes = g_realloc(list->bytes, room_for(list->len + more.len));
    memcpy(list->bytes + list->len, more.bytes, more.len);
    list->len += more.len;
}

static struct cell *find_or_start(struct cell_table *table, const struct cell_key *key)
{
    if (table->latest && cell_key_equal(table->latest, key))
        return table->latest;
    table->latest = g_hash_table_lookup(table->index, key);
    if (!table->latest)
        table->latest = start_cell(table, key);
    return table->latest;
}

void cell_table_add(struct cell_table *table, const struct cell_key *key, const struct cell *cell)
{
    struct cell *total = find_or_start(table, key);

    for (int sum = 0; sum < SUMS; sum++)
        total->sums[sum] += cell->sums[sum];
    for (int timed = 0; timed < TIMED_KINDS; timed++)
        append_durations(&total->durations[timed], cell->durations[timed]);
}
