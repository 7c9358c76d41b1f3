/* The cells of one kind of entry, while a block is being made. */
#ifndef LEDGER_CELLS_H
#define LEDGER_CELLS_H

#include "ledger/block.h"
#include "ledger/numbering.h"

struct cells {
    GArray *rows; /* Of enum cell_column. */
    struct numbering by_hash;
    GArray *latest; /* By number in `by_hash`: the row that is being added to. */
};

static inline GArray *rows_new(size_t columns)
{
    return g_array_new(false, false, (guint)(columns * sizeof(uint64_t)));
}

static inline uint64_t *row_at(const GArray *rows, size_t columns, size_t index)
{
    size_t first = index * columns;

    return &g_array_index(rows, uint64_t, first);
}

static inline uint64_t *cells_row(const struct cells *cells, size_t index)
{
    return row_at(cells->rows, CELL_COLUMNS, index);
}

void cells_init(struct cells *cells);
void cells_clear(struct cells *cells);

/* Adds SUMS numbers to a cell with these CELL_KEYS, and returns its row. */
uint32_t cells_add(struct cells *cells, const uint64_t *key, const uint64_t *sums);

#endif
