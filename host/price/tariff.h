/* All that the price file and the config say about one model name from one provider. */
#ifndef HOST_PRICE_TARIFF_H
#define HOST_PRICE_TARIFF_H

#include "price/lookup.h"
#include "price/override.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TARIFF_LONGEST_NAME = 2048 /* As long as an ARN may be. */
};

struct prices {
    atomic_uint references;
    struct table *table;
    GPtrArray *overrides;  /* Plain names, then globs, each in the order of the config. */
    GHashTable *providers; /* The config's own names for providers. */
    const struct provider *default_provider;
    bool prefers_computed;

    pthread_mutex_t warned_lock;
    GHashTable *warned; /* The names that a warning was given for. */
};

struct tariff {
    struct match match;
    sb_str label;                 /* For `priced_as`. Null if nothing prices the name. */
    struct rates *own_rates;      /* The config's, or NULL. */
    int64_t share;                /* See cost_scale(). */
    const GArray *tier_discounts; /* May be NULL. */

    /* For the usual model, which one sure set of rates prices at any time. A copy
     * of them here saves two trips to memory on each call with no service tier. */
    bool is_plain;
    struct rates plain;
};

/* Takes any text, as an event has it. The result points into `prices`. */
struct tariff tariff_find(const struct prices *prices, sb_str provider, sb_str model);

/* The tariff that an alias stands for. */
struct tariff tariff_of_alias(const struct prices *prices, const char *alias);

void tariff_clear(struct tariff *tariff);

/* The call must have a usage. */
struct cost tariff_cost(const struct tariff *tariff, const sb_model_call_complete *call);

#endif
