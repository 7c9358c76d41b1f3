/* Adds cells up by key. */
#ifndef LEDGER_CELL_TABLE_H
#define LEDGER_CELL_TABLE_H

#include "ledger/cell.h"

struct cell_table {
    GPtrArray *cells; /* In the order of their first use. The owner may reorder them. */
    GHashTable *index;
    struct cell *latest; /* Neighbours often add to the same cell. */
};

struct cell_table *cell_table_new(void);
void cell_table_free(struct cell_table *table);

/* Adds the sums and durations of `cell` to those under `key`, which is copied. */
void cell_table_add(struct cell_table *table, const struct cell_key *key, const struct cell *cell);

/* For a GHashTable whose keys are `struct cell_key`. */
guint cell_key_hash(const void *key);
gboolean cell_key_equal(const void *first, const void *second);

#endif
