#include "ledger/cells.h"

#include "ledger/hash.h"

void cells_init(struct cells *cells)
{
    cells->rows = rows_new(CELL_COLUMNS);
    cells->latest = g_array_new(false, false, sizeof(uint32_t));
    numbering_init(&cells->by_hash);
}

void cells_clear(struct cells *cells)
{
    g_array_unref(cells->rows);
    g_array_unref(cells->latest);
    numbering_clear(&cells->by_hash);
}

static bool can_take(const uint64_t *cell, const uint64_t *key, const uint64_t *sums)
{
    uint64_t all_bits = 0;

    for (int sum = 0; sum < SUMS; sum++)
        all_bits |= cell[CELL_SUMS + sum] | sums[sum];
    return all_bits <= INT64_MAX && memcmp(cell, key, CELL_KEYS * sizeof *key) == 0;
}

/* A key may have several cells, so a sum that might overflow simply starts another. */
static uint32_t find_cell(struct cells *cells, const uint64_t *key, const uint64_t *sums)
{
    uint32_t number = numbering_get(&cells->by_hash, 0, XXH3_64bits(key, CELL_KEYS * sizeof *key));
    bool is_new = number == cells->latest->len;

    if (is_new)
        g_array_append_val(cells->latest, number);
    uint32_t *latest = &g_array_index(cells->latest, uint32_t, number);
    if (is_new || !can_take(cells_row(cells, *latest), key, sums)) {
        uint64_t empty[CELL_COLUMNS] = {0};

        *latest = cells->rows->len;
        g_array_append_vals(cells->rows, memcpy(empty, key, CELL_KEYS * sizeof *key), 1);
    }
    return *latest;
}

uint32_t cells_add(struct cells *cells, const uint64_t *key, const uint64_t *sums)
{
    uint32_t index = find_cell(cells, key, sums);
    uint64_t *cell = cells_row(cells, index);

    for (int sum = 0; sum < SUMS; sum++)
        cell[CELL_SUMS + sum] += sums[sum];
    return index;
}
