/* All that the price file and the config say about one model name from one provider. */
#ifndef HOST_PRICE_TARIFF_H
#define HOST_PRICE_TARIFF_H

#include "price/cost.h"
#include "price/files.h"
#include "price/override.h"
#include "price/quirks.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TARIFF_LONGEST_NAME = 2048 /* As long as an ARN may be. */
};

struct prices {
    atomic_uint references;
    struct table *table;
    char *path; /* The table's file. */
    enum price_file origin;
    GVariant *sections;    /* [prices] and each [price NAME], packed. */
    GPtrArray *overrides;  /* Plain names, then globs, each in the order of the config. */
    GHashTable *providers; /* The config's own names for providers. */
    const struct provider *default_provider;
    bool prefers_computed;

    pthread_mutex_t warned_lock;
    GHashTable *warned; /* The names that a warning was given for. */
};

struct tariff {
    const struct units *units;
    struct match match;
    struct quirks quirks;
    sb_str label;                 /* For `priced_as`. Null if nothing prices the name. */
    struct rates own_rates;       /* The config's. There may be none. */
    int64_t share;                /* See cost_scale(). */
    const GArray *tier_discounts; /* May be NULL. */
    GPtrArray *sections;          /* The overrides that apply, in order. NULL if none does. */
    bool is_own;                  /* It has a label, and the config has a part in its prices. */
    bool is_unreadable;           /* Its entry in the file uses something that we do not know. */
};

/* Takes any text, as an event has it. The result points into `prices`. */
struct tariff tariff_find(const struct prices *prices, sb_str provider, sb_str model);

/* The tariff that an alias stands for. */
struct tariff tariff_of_alias(const struct prices *prices, const char *alias);

void tariff_clear(struct tariff *tariff);

/* The call must have a usage. */
struct cost tariff_cost(const struct tariff *tariff, const sb_model_call_complete *call);

/* The `cost_note` for a result of tariff_cost(), written in `out`. Null if the cost is sure. */
sb_str tariff_note(const struct tariff *tariff, const sb_model_call_complete *call,
                   struct cost cost, char out[COST_NOTE_SIZE]);

#endif
