#include "input/rules.h"

#include "base/lock.h"

/* Beyond these a returned decoder is freed, so that a burst does not stay in memory. */
enum {
    MOST_IDLE = 32,
    LARGEST_IDLE_BUFFER = 4 << 20
};

bool intake_rules_load(struct intake_rules *rules, const struct config *config, GError **error)
{
    *rules = (struct intake_rules){
        .zone = g_time_zone_ref(config->zone),
        .window = (uint64_t)settings_get(config->host, "dedup_window").integer,
        .call_memory = (uint64_t)settings_get(config->host, "call_memory").integer,
        .session_timeout_ms = settings_get(config->host, "session_timeout").integer,
    };
    return (rules->prices = prices_load(config, error)) &&
           (rules->otlp = otlp_new(config, error)) &&
           (rules->transforms = transforms_load(config, error));
}

void intake_rules_clear(struct intake_rules *rules)
{
    g_clear_pointer(&rules->prices, prices_unref);
    g_clear_pointer(&rules->otlp, otlp_free);
    g_clear_pointer(&rules->transforms, transforms_unref);
    g_clear_pointer(&rules->zone, g_time_zone_unref);
}

void decoder_pool_init(struct decoder_pool *pool, struct intake_rules *rules)
{
    *pool = (struct decoder_pool){PTHREAD_MUTEX_INITIALIZER, *rules,
                                  g_ptr_array_new_with_free_func((GDestroyNotify)decoder_free)};
    *rules = (struct intake_rules){0};
}

void decoder_pool_clear(struct decoder_pool *pool)
{
    g_ptr_array_unref(pool->idle);
    intake_rules_clear(&pool->rules);
}

void decoder_pool_set_rules(struct decoder_pool *pool, struct intake_rules *rules)
{
    LOCKED(&pool->lock);
    struct intake_rules old = pool->rules;

    otlp_adopt_settings(old.otlp, g_steal_pointer(&rules->otlp));
    pool->rules.prices = g_steal_pointer(&rules->prices);
    pool->rules.transforms = g_steal_pointer(&rules->transforms);
    pool->rules.zone = g_steal_pointer(&rules->zone);
    old.otlp = NULL;
    intake_rules_clear(&old);
    g_ptr_array_set_size(pool->idle, 0);
}

void decoder_pool_set_prices(struct decoder_pool *pool, struct prices *prices)
{
    LOCKED(&pool->lock);

    prices_unref(pool->rules.prices);
    pool->rules.prices = prices;
    g_ptr_array_set_size(pool->idle, 0);
}

struct decoder *decoder_pool_take(struct decoder_pool *pool)
{
    LOCKED(&pool->lock);

    if (pool->idle->len > 0)
        return g_ptr_array_steal_index_fast(pool->idle, pool->idle->len - 1);
    return decoder_new(pool->rules.prices, pool->rules.zone, pool->rules.otlp,
                       pool->rules.transforms);
}

void decoder_pool_give(struct decoder_pool *pool, struct decoder *decoder)
{
    LOCKED(&pool->lock);

    if (decoder->prices != pool->rules.prices || pool->idle->len >= MOST_IDLE ||
        decoder_size(decoder) > LARGEST_IDLE_BUFFER)
        decoder_free(decoder);
    else
        g_ptr_array_add(pool->idle, decoder);
}
