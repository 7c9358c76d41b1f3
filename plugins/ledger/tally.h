/* Adds cells up by key. */
#ifndef LEDGER_TALLY_H
#define LEDGER_TALLY_H

#include "cell.h"

struct tally {
    GPtrArray *cells; /* In the order of their first use. The owner may reorder them. */
    GHashTable *index;
};

struct tally *tally_new(void);
void tally_free(struct tally *tally);

/* Adds the sums and durations of `cell` to those under `key`, which is copied. */
void tally_add(struct tally *tally, const struct cell_key *key, const struct cell *cell);

/* NULL if nothing was added under that key. */
struct cell *tally_find(const struct tally *tally, const struct cell_key *key);

/* The key of the run that a cell belongs to. As in the host, two services share no run. */
static inline struct cell_key run_key(const struct cell *cell)
{
    return (struct cell_key){.service = cell->key.service, .run = cell->key.run};
}

#endif
