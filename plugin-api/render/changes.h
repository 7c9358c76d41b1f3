/* The columns of a comparison. */
#ifndef RENDER_CHANGES_H
#define RENDER_CHANGES_H

#include "ledger/comparison.h"
#include "render/columns.h"

/* For the table of a comparison. Their rows are the `now` cells of changes. Unref the array. */
GArray *columns_of_changes(const struct breakdown *table, bool for_people);

/* The change in spend, which is unsure if either side is, and null if nothing of it is known. */
struct value change_value(const struct change *change);

#endif
