/* The reader's span beside an earlier one, row by row. */
#ifndef LEDGER_COMPARISON_H
#define LEDGER_COMPARISON_H

#include "ledger/breakdown.h"

/* Both cells have the same key, and no latencies. One that had no entries is all zeros. */
struct change {
    struct cell before;
    struct cell now;
};

struct comparison {
    struct span earlier;
    struct breakdown *table; /* Of the `now` cells, in the order of `rows`. For breakdown_key(). */
    /* Of struct change. Those that explain the total's change come first: the largest in its
     * direction, down to the largest against it. */
    GArray *rows;
    size_t omitted; /* Rows past the limit, which are those that changed least. */
    struct change rest;
    struct change total;
};

/* The span that one would compare `span` with, which must have a start. Whole months, and a
 * month so far, go back by months; days go back by days; any other span by its length. */
struct span comparison_span_before(GTimeZone *zone, struct span span);

/* `grouping` has no unit of time. A `limit` of 0 keeps all rows. */
struct comparison *comparison_read(struct ledger_reader *reader, struct span earlier,
                                   struct grouping grouping, size_t limit);
void comparison_free(struct comparison *comparison);

static inline const struct change *comparison_row(const struct comparison *comparison, size_t index)
{
    return &g_array_index(comparison->rows, struct change, index);
}

/* In picodollars, own totals included. */
static inline __int128 change_in_spend(const struct change *change)
{
    return (__int128)cell_spend(&change->now) - (__int128)cell_spend(&change->before);
}

#endif
