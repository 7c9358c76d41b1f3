/* How a new price table differs from the one in use. Models are paired by provider and id. */
#ifndef HOST_PRICE_CHANGES_H
#define HOST_PRICE_CHANGES_H

#include "price/table.h"

/* Appends the models whose rates changed, those added and removed, and their numbers. */
void changes_describe(GString *out, const struct table *old, const struct table *new);

/* Refuses a table in which too many models have lost their prices to be a real update. If
 * they are mostly of one provider, which may have been retired, `*dropped` is its id in `old`. */
bool changes_check(const struct table *old, const struct table *new, const char **dropped,
                   GError **error);

#endif
