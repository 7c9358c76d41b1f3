#include "tally.h"

#include "hash.h"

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

struct tally *tally_new(void)
{
    struct tally tally = {g_ptr_array_new_with_free_func(cell_free),
                          g_hash_table_new(cell_key_hash, cell_key_equal)};

    return g_memdup2(&tally, sizeof tally);
}

void tally_free(struct tally *tally)
{
    g_hash_table_unref(tally->index);
    g_ptr_array_unref(tally->cells);
    g_free(tally);
}

static struct cell *start_cell(struct tally *tally, const struct cell_key *key)
{
    struct cell *cell = g_malloc(sizeof *cell + key->run.len);

    *cell = (struct cell){*key};
    if (key->run.len)
        cell->key.run.ptr = memcpy(cell + 1, key->run.ptr, key->run.len);
    g_ptr_array_add(tally->cells, cell);
    g_hash_table_add(tally->index, cell);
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

void tally_add(struct tally *tally, const struct cell_key *key, const struct cell *cell)
{
    struct cell *total = g_hash_table_lookup(tally->index, key);

    if (!total)
        total = start_cell(tally, key);
    for (int sum = 0; sum < SUMS; sum++)
        total->sums[sum] += cell->sums[sum];
    for (int timed = 0; timed < TIMED_KINDS; timed++)
        append_durations(&total->durations[timed], cell->durations[timed]);
}
