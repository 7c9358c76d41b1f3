/* The rules for reading events, and the decoders that are made from them. */
#include "base/lock.h"
#include "input/internal.h"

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
    };
    return (rules->prices = prices_load(config, error)) && (rules->otlp = otlp_new(config, error));
}

void intake_rules_clear(struct intake_rules *rules)
{
    g_clear_pointer(&rules->prices, prices_unref);
    g_clear_pointer(&rules->otlp, otlp_free);
    g_clear_pointer(&rules->zone, g_time_zone_unref);
}

void intake_set_rules(struct intake *intake, struct intake_rules *rules)
{
    LOCKED(&intake->pool_lock);
    struct intake_rules old = intake->rules;

    otlp_adopt_settings(old.otlp, g_steal_pointer(&rules->otlp));
    intake->rules.prices = g_steal_pointer(&rules->prices);
    intake->rules.zone = g_steal_pointer(&rules->zone);
    old.otlp = NULL;
    intake_rules_clear(&old);
    g_ptr_array_set_size(intake->idle_decoders, 0);
}

struct decoder *intake_borrow(struct intake *intake)
{
    LOCKED(&intake->pool_lock);
    GPtrArray *idle = intake->idle_decoders;

    if (idle->len > 0)
        return g_ptr_array_steal_index_fast(idle, idle->len - 1);
    return decoder_new(intake->rules.prices, intake->rules.zone, intake->rules.otlp);
}

void intake_return(struct intake *intake, struct decoder *decoder)
{
    LOCKED(&intake->pool_lock);

    if (decoder->prices != intake->rules.prices || intake->idle_decoders->len >= MOST_IDLE ||
        decoder->records->allocated_len + json_parser_size(decoder->reader.json) >
            LARGEST_IDLE_BUFFER) {
        decoder_free(decoder);
        return;
    }
    g_string_truncate(decoder->records, 0);
    decoder->otlp_sink.counts = (struct otlp_counts){0};
    decoder->otlp_sink.rejection = NULL;
    g_ptr_array_add(intake->idle_decoders, decoder);
}
