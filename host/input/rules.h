/* What a config says about reading events, and the decoders that are made from it. */
#ifndef HOST_INPUT_RULES_H
#define HOST_INPUT_RULES_H

#include "input/decoder.h"

#include <pthread.h>

struct intake_rules {
    struct prices *prices;
    struct otlp *otlp;
    struct transforms *transforms;
    GTimeZone *zone;
    uint64_t window;
    uint64_t call_memory;
    int64_t session_timeout_ms;
};

bool intake_rules_load(struct intake_rules *rules, const struct config *config, GError **error);
void intake_rules_clear(struct intake_rules *rules);

/* Any thread may call these. */
struct decoder_pool {
    pthread_mutex_t lock;
    struct intake_rules rules;
    GPtrArray *idle;
};

/* Takes over `rules`. */
void decoder_pool_init(struct decoder_pool *pool, struct intake_rules *rules);
void decoder_pool_clear(struct decoder_pool *pool);

/* Takes over `rules`, all but what the stages were opened with. */
void decoder_pool_set_rules(struct decoder_pool *pool, struct intake_rules *rules);

/* Takes over `prices`. */
void decoder_pool_set_prices(struct decoder_pool *pool, struct prices *prices);

struct decoder *decoder_pool_take(struct decoder_pool *pool);
void decoder_pool_give(struct decoder_pool *pool, struct decoder *decoder);

#endif
