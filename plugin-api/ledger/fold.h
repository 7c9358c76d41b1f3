/* Folds the cells of runs that are alike into one, so that most queries have fewer to add up.
 *
 * All that a cell with an agent still takes from its run is labels. So the runs that end in a block
 * with the same labels share their folded cells, which name the first of them as their run. */
#ifndef LEDGER_FOLD_H
#define LEDGER_FOLD_H

#include "ledger/cells.h"

struct fold {
    struct cells folded;
    uint32_t *places; /* By row of the plain cells: its place among the shares. */
    size_t count;
};

/* For each row of `runs`, the run that stands in for it. Free it. */
uint32_t *fold_stand_ins(const GArray *runs);

void fold_init(struct fold *fold, const struct cells *plain, const uint32_t *stand_ins);
void fold_clear(struct fold *fold);

/* Puts the plain cells in the order of their places. */
void fold_sort(const struct fold *fold, struct cells *plain);

/* Appends to PART_FOLDED and PART_SHARES. The plain cells are sorted, and have their durations. */
void fold_write(const struct fold *fold, const struct cells *plain, enum entry_kind kind,
                GString **parts);

#endif
