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

/* For a GHashTable whose keys are `struct cell_key`. */
guint cell_key_hash(const void *key);
gboolean cell_key_equal(const void *first, const void *second);

#endif
