/* Puts together the rates for one call, from the config, the variants and the standard ones. */
#include "price/bill.h"
#include "price/schedule.h"
#include "price/tariff.h"

static const sb_str TIER_KEY = {"service_tier", sizeof "service_tier" - 1};

/* How a call was served, and what that does to its cost besides the choice of rates. */
struct service {
    struct conditions conditions; /* Those that are left for the variants. */
    const sb_label *excess;       /* The first that there was no room for, or NULL. */
    const struct tier_discount *discounts[MOST_CONDITIONS + 1];
    uint32_t discount_count;
};

static const struct tier_discount *find_discount(const struct tariff *tariff, sb_str word)
{
    for (guint i = 0; tariff->tier_discounts && i < tariff->tier_discounts->len; i++) {
        const struct tier_discount *each =
            &g_array_index(tariff->tier_discounts, struct tier_discount, i);

        if (schedule_same_word(word, sb_str_of(each->tier)))
            return each;
    }
    return NULL;
}

/* A word that comes as both the tier and a condition is discounted once. */
static void add_discount(struct service *service, const struct tier_discount *discount)
{
    for (uint32_t i = 0; i < service->discount_count; i++) {
        if (service->discounts[i] == discount)
            return;
    }
    service->discounts[service->discount_count++] = discount;
}

static void add_condition(struct service *service, const struct tariff *tariff, sb_label label,
                          bool is_tier)
{
    struct conditions *conditions = &service->conditions;
    const struct tier_discount *discount = find_discount(tariff, label.value);

    if (discount)
        add_discount(service, discount);
    else if (label.value.len)
        conditions->of[conditions->count++] =
            (struct condition){label, is_tier, schedule_is_standard(label)};
}

static void read_service(struct service *service, const struct tariff *tariff,
                         const sb_model_call_complete *call)
{
    const sb_usage *usage = call->usage;
    uint64_t count = MIN(usage->condition_count, MOST_CONDITIONS - 1);

    service->conditions.count = 0;
    service->discount_count = 0;
    service->excess = count < usage->condition_count ? &usage->conditions[count] : NULL;
    add_condition(service, tariff, (sb_label){TIER_KEY, call->service_tier}, true);
    for (uint64_t i = 0; i < count; i++)
        add_condition(service, tariff, usage->conditions[i], false);
}

/* The config's rates hide a variant's, so with those no variant settles its condition. */
static void mix_rates(struct rates *rates, const struct tariff *tariff,
                      struct conditions *conditions, int64_t ts_ns)
{
    const struct model *model = tariff->match.model;
    struct conditions unsettling;

    rates_fill(rates, &tariff->own_rates);
    if (!model || tariff->match.is_borrowed)
        return;
    if (tariff->own_rates.count) {
        unsettling = *conditions;
        conditions = &unsettling;
    }
    schedule_add_variants(model, conditions, ts_ns, rates);
}

/* Returns the percentage on tokens for a call that was kept in the US, unless the file had one. */
static int settle_geography(const struct quirks *quirks, struct conditions *conditions)
{
    for (uint32_t i = 0; quirks->knows_us_rate && i < conditions->count; i++) {
        struct condition *condition = &conditions->of[i];

        if (!condition->is_settled &&
            schedule_same_word(condition->label.name, sb_str_of("inference_geo")) &&
            schedule_same_word(condition->label.value, sb_str_of("us"))) {
            condition->is_settled = true;
            return quirks->us_surcharge;
        }
    }
    return 0;
}

static void doubt_condition(struct cost *cost, const sb_label *label)
{
    if (cost->source != SB_COST_COMPUTED)
        return;
    cost_doubt_for(cost, COST_NO_CONDITION_RATE, label->name);
    cost->value = label->value;
}

static struct terms terms_of(const struct tariff *tariff, const struct rates *rates)
{
    return (struct terms){tariff->units, rates, .least_seconds = tariff->quirks.least_seconds,
                          .input_is_text = tariff->quirks.input_is_text};
}

/* Doubts the rates that the file is known to have wrong, unless the config sets them. */
static void doubt_rates(struct cost *cost, const struct tariff *tariff)
{
    const struct quirks *quirks = &tariff->quirks;

    if (quirks->lacks_rate && !rates_find(&tariff->own_rates, quirks->lacks_rate))
        cost_doubt_for(cost, COST_NO_RATE, quirks->lacks_rate->name);
    if (quirks->varies && !rates_find(&tariff->own_rates, quirks->varies))
        cost_doubt_for(cost, COST_DOUBTFUL_RATE, quirks->varies->name);
}

/* `period` is NULL for a model that only the config has. */
G_GNUC_NO_INLINE static struct cost cost_at_mixed_rates(const struct tariff *tariff,
                                                        const sb_model_call_complete *call,
                                                        const struct period *period)
{
    struct rate room[MOST_UNITS];
    struct rates rates = {room};
    struct terms terms = terms_of(tariff, &rates);
    struct service service;

    read_service(&service, tariff, call);
    mix_rates(&rates, tariff, &service.conditions, call->base.ts_ns);
    if (period && rates.count == 0)
        rates = period->rates;
    else if (period)
        rates_fill(&rates, &period->rates);
    terms.token_surcharge = settle_geography(&tariff->quirks, &service.conditions);

    struct cost cost = bill_usage(&terms, call->usage);
    for (uint32_t i = 0; i < service.conditions.count; i++) {
        if (!service.conditions.of[i].is_settled)
            doubt_condition(&cost, &service.conditions.of[i].label);
    }
    if (service.excess)
        doubt_condition(&cost, service.excess);
    for (uint32_t i = 0; i < service.discount_count; i++)
        cost_scale(&cost, service.discounts[i]->share);
    return cost;
}

struct cost tariff_cost(const struct tariff *tariff, const sb_model_call_complete *call)
{
    if (!tariff->label.ptr)
        return cost_unpriced(
            COST_UNKNOWN_MODEL,
            sb_str_of(tariff->is_unreadable ? "whose entry needs a newer signalbus" : NULL));

    const struct model *model = tariff->match.model;
    const struct period *period = model ? schedule_period(model, call->base.ts_ns) : NULL;
    bool has_own_rates = tariff->own_rates.count > 0;
    struct cost cost;

    if (!period || has_own_rates || model->always_varies || call->service_tier.len ||
        call->usage->condition_count) {
        cost = cost_at_mixed_rates(tariff, call, period);
    } else {
        struct terms terms = terms_of(tariff, &period->rates);

        cost = bill_usage(&terms, call->usage);
    }
    if (tariff->match.is_guess)
        cost_doubt_for(&cost, tariff->match.lacks_provider ? COST_NO_PROVIDER : COST_SIMILAR_MODEL,
                       (sb_str){0});
    if (period && !has_own_rates && quirks_doubt_period(&tariff->quirks, period, call->base.ts_ns))
        cost_doubt_for(&cost, COST_DOUBTFUL_RATE, sb_str_of("peak hours"));
    doubt_rates(&cost, tariff);
    if (tariff->share != OVERRIDE_NO_DISCOUNT)
        cost_scale(&cost, tariff->share);
    return cost;
}
