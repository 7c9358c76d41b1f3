#include "ledger/fold.h"

#include "ledger/packed.h"

uint32_t *fold_stand_ins(const GArray *runs)
{
    uint32_t *stand_ins = g_new(uint32_t, runs->len + 1);
    g_autofree uint32_t *firsts = g_new(uint32_t, runs->len + 1);
    struct numbering by_labels;

    numbering_init(&by_labels);
    for (uint32_t index = 0; index < runs->len; index++) {
        const uint64_t *run = row_at(runs, RUN_COLUMNS, index);

        firsts[by_labels.count] = index;
        stand_ins[index] = run[RUN_FLAGS] & RUN_HAS_ENDED
                               ? firsts[numbering_get(&by_labels, 0, run[RUN_LABELS])]
                               : index;
    }
    numbering_clear(&by_labels);
    return stand_ins;
}

static uint32_t fold_cell(struct cells *folded, const uint64_t *cell, const uint32_t *stand_ins)
{
    uint64_t key[CELL_KEYS];

    memcpy(key, cell, sizeof key);
    /* Another block may have the run's agent, or the calls that its total repeats. */
    if (cell[CELL_AGENT] && !cell[CELL_SUMS + SUM_STATED_COST])
        key[CELL_RUN] = stand_ins[cell[CELL_RUN]];
    uint32_t row = cells_add(folded, key, cell + CELL_SUMS);
    cells_row(folded, row)[CELL_DURATIONS] += cell[CELL_DURATIONS];
    cells_row(folded, row)[CELL_SHARES]++;
    return row;
}

/* Each folded cell's first share counts down from its end while places are given out. */
void fold_init(struct fold *fold, const struct cells *plain, const uint32_t *stand_ins)
{
    struct cells *folded = &fold->folded;
    uint64_t end = 0;

    fold->count = plain->rows->len;
    fold->places = g_new(uint32_t, fold->count + 1);
    cells_init(folded);
    for (size_t i = 0; i < fold->count; i++)
        fold->places[i] = fold_cell(folded, cells_row(plain, i), stand_ins);
    for (guint row = 0; row < folded->rows->len; row++) {
        end += cells_row(folded, row)[CELL_SHARES];
        cells_row(folded, row)[CELL_FIRST_SHARE] = end;
    }
    for (size_t i = 0; i < fold->count; i++)
        fold->places[i] = (uint32_t)--cells_row(folded, fold->places[i])[CELL_FIRST_SHARE];
}

void fold_clear(struct fold *fold)
{
    cells_clear(&fold->folded);
    g_free(fold->places);
}

void fold_sort(const struct fold *fold, struct cells *plain)
{
    GArray *sorted = g_array_set_size(rows_new(CELL_COLUMNS), (guint)fold->count);

    for (size_t i = 0; i < fold->count; i++)
        memcpy(row_at(sorted, CELL_COLUMNS, fold->places[i]), cells_row(plain, i),
               CELL_COLUMNS * sizeof(uint64_t));
    g_array_unref(plain->rows);
    plain->rows = sorted;
}

void fold_write(const struct fold *fold, const struct cells *plain, enum entry_kind kind,
                GString **parts)
{
    const GArray *rows = fold->folded.rows;
    g_autofree uint64_t *shares = g_new(uint64_t, (fold->count + 1) * SHARE_COLUMNS);

    for (guint row = 0; row < rows->len; row++) {
        uint64_t *cell = cells_row(&fold->folded, row);

        cell[CELL_FIRST_DURATION] = cells_row(plain, cell[CELL_FIRST_SHARE])[CELL_FIRST_DURATION];
    }
    for (size_t i = 0; i < fold->count; i++) {
        shares[i * SHARE_COLUMNS + SHARE_RUN] = cells_row(plain, i)[CELL_RUN];
        shares[i * SHARE_COLUMNS + SHARE_SPEND] = cells_row(plain, i)[spend_column(kind)];
    }
    packed_write(parts[PART_FOLDED], (const void *)rows->data, rows->len, CELL_COLUMNS);
    packed_write(parts[PART_SHARES], shares, fold->count, SHARE_COLUMNS);
}
