/* Remembers the tariffs of a bounded number of model names. For one thread at a time. */
#ifndef HOST_PRICE_TARIFF_CACHE_H
#define HOST_PRICE_TARIFF_CACHE_H

#include "price/tariff.h"

struct tariff_cache {
    struct prices *prices;
    GHashTable *names;
    size_t bytes;
};

/* Takes a reference of its own. */
void tariff_cache_init(struct tariff_cache *cache, struct prices *prices);
void tariff_cache_clear(struct tariff_cache *cache);

/* The result lives until the next call. The warning is for a name with no price, once. */
const struct tariff *tariff_cache_find(struct tariff_cache *cache,
                                       const sb_model_call_complete *call, bool should_warn);

#endif
