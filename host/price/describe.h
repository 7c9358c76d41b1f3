/* Prices as text for people. Each function appends whole lines. */
#ifndef HOST_PRICE_DESCRIBE_H
#define HOST_PRICE_DESCRIBE_H

#include "price/tariff.h"

/* A line for each period and each variant. Equal prices give equal text, in any table. */
void describe_model(GString *out, const struct model *model);

/* One line, with the keys of a [price NAME] section. */
void describe_rates(GString *out, const struct rates *rates);

/* The table's source, date and size. */
void describe_prices(GString *out, const struct prices *prices);

/* Each unit, with its key in [price NAME] and what a rate is for. */
void describe_units(GString *out, const struct units *units);

/* How calls to a model are priced. `provider` may be NULL. False if nothing prices them. */
bool describe_lookup(GString *out, const struct prices *prices, const char *provider,
                     const char *model);

#endif
