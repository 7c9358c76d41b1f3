/* A span of time as blocks: the summaries that fit, and blocks made on the spot from the entries
 * between them. The sums are the same either way. */
#ifndef LEDGER_STRETCH_H
#define LEDGER_STRETCH_H

#include "ledger/block.h"
#include "ledger/reader.h"

struct stretch {
    struct span span;
    GArray *blocks; /* In order of time. None crosses the start of an hour in the reader's zone. */
    size_t runs;    /* The sum of theirs. */
    GArray *filtered;    /* The same blocks, or the first of them, after a filter on entries. */
    struct links *links; /* NULL until they are needed. */
};

/* It belongs to the reader, which makes it once. */
struct stretch *stretch_of(struct ledger_reader *reader, struct span span);
void stretch_free(struct stretch *stretch);

static inline const struct block *stretch_block(const struct stretch *stretch, size_t index)
{
    return &g_array_index(stretch->blocks, struct block, index);
}

#endif
