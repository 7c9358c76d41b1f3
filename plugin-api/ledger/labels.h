/* Reduces each stored set of labels to the values of those that a table is grouped by. */
#ifndef LEDGER_LABELS_H
#define LEDGER_LABELS_H

#include "ledger/db.h"
#include "ledger/grouping.h"

struct labels;

struct labels *labels_new(struct db *db, const struct grouping *grouping);
void labels_free(struct labels *labels);

/* A number that is the same for all sets that agree in those values. */
int64_t labels_reduce(struct labels *labels, int64_t set_id);

/* Whether one of the labels in the grouping has no value. */
bool labels_lack_any(const struct labels *labels, int64_t reduced);

/* `own`, with the values that it lacks taken from a set. It and the result are reduced. */
int64_t labels_inherit(struct labels *labels, int64_t own, int64_t set_id);

/* The number here for what is `reduced` in `other`, which has the same grouping. */
int64_t labels_adopt(struct labels *labels, const struct labels *other, int64_t reduced);

/* The value of the label at `place` in the grouping; null if it is missing or "". */
sb_str labels_value(const struct labels *labels, int64_t reduced, size_t place);

#endif
