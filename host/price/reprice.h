/* Prices a call that has been priced before, with the prices of today. */
#ifndef HOST_PRICE_REPRICE_H
#define HOST_PRICE_REPRICE_H

#include "price/prices.h"

struct repricer;

/* Takes a reference of its own. For one thread at a time. */
struct repricer *repricer_new(struct prices *prices);
void repricer_free(struct repricer *repricer);

/* As sb_host.price, but never NULL. */
const sb_model_call_complete *repricer_apply(struct repricer *repricer,
                                             const sb_model_call_complete *call);

#endif
