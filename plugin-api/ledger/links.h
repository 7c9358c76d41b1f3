/* What is known of the runs that are in several blocks: within a stretch, and a day to either
 * side of it. Most runs are in one, which says all there is to say, and so take no memory here. */
#ifndef LEDGER_LINKS_H
#define LEDGER_LINKS_H

#include "ledger/cursor.h"
#include "ledger/numbering.h"

struct links {
    struct numbering by_hash; /* It also has a few runs that are in one block. */
    struct marks marks;       /* Of those, to tell most others apart sooner. */
    uint64_t (*runs)[RUN_COLUMNS];
    bool *is_relabelled; /* By block: a run that ends in it has the labels of another end. */
};

/* NO_NUMBER for a run that is in one block. */
static inline uint32_t links_find(const struct links *links, uint64_t hash)
{
    return marks_have(links->marks, hash) ? numbering_find(&links->by_hash, 0, hash) : NO_NUMBER;
}

/* Those of the cursor's stretch, which are read once. */
const struct links *links_of(const struct cursor *cursor);
void links_free(struct links *links);

/* All that is known of a run of the cursor's block. */
void links_read_run(struct cursor *cursor, size_t run, uint64_t facts[RUN_COLUMNS]);

/* One column of that. It reads no other block if it need not. */
uint64_t links_run_fact(struct cursor *cursor, size_t run, enum run_column column);

/* Whether a run's total repeats its calls. */
bool links_run_has_calls(struct cursor *cursor, size_t run);

#endif
