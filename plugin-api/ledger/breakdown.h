/* The entries of a span of time, grouped into sorted rows. */
#ifndef LEDGER_BREAKDOWN_H
#define LEDGER_BREAKDOWN_H

#include "ledger/cell_table.h"
#include "ledger/labels.h"
#include "ledger/reader.h"

struct breakdown {
    struct ledger_reader *reader;
    struct grouping grouping;
    struct cell_table *sums;
    struct labels *labels;
    GHashTable *period_names;
    GPtrArray *rows; /* Of cells: in order of time, then the dearest first. */
    size_t omitted;  /* Rows past the limit. */
};

/* With a `limit` other than 0, only that many of the dearest rows are kept. */
struct breakdown *breakdown_read(struct ledger_reader *reader, struct grouping grouping,
                                 size_t limit);
void breakdown_free(struct breakdown *table);

/* A row's value for the grouping's dimension at `place`; null if it has none. */
sb_str breakdown_key(const struct breakdown *table, const struct cell *row, size_t place);

static inline const struct cell *breakdown_row(const struct breakdown *table, size_t index)
{
    return table->rows->pdata[index];
}

#endif
