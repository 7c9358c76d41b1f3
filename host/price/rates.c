#include "price/rates.h"

#include <glib.h>
#include <signalbus/format.h>

enum {
    THOUSAND = 1000,
    MILLION = 1000000
};

struct bill {
    const struct rates *rates;
    int64_t all_input; /* Picks the tier of every rate. */
    sb_total millionths;
    bool lacks_a_rate;
};

void rates_fill(struct rates *rates, const struct rates *more)
{
    for (enum rate_key key = 0; key < RATE_KEYS; key++) {
        if (rates_have(more, key) && !rates_have(rates, key))
            rates_set(rates, key, more->of[key]);
    }
}

bool rates_cover_calls(const struct rates *rates)
{
    return rates->given & (1U << RATE_INPUT | 1U << RATE_OUTPUT | 1U << RATE_REQUESTS);
}

static int64_t price_for(struct rate rate, int64_t all_input)
{
    struct tier best = {-1, rate.base};

    for (const struct tier *tier = rate.tiers; tier && tier->start >= 0; tier++) {
        if (all_input > tier->start && tier->start >= best.start)
            best = *tier;
    }
    return best.price;
}

/* Counts stay under 2^60 and prices under 2^63, so the sum has room. */
static inline void bill_add(struct bill *bill, int64_t count, enum rate_key key)
{
    if (count <= 0)
        return;
    bill->lacks_a_rate |= !rates_have(bill->rates, key);
    bill->millionths +=
        (sb_total)(uint64_t)count * (uint64_t)price_for(bill->rates->of[key], bill->all_input);
}

static enum rate_key key_or(const struct rates *rates, enum rate_key key, enum rate_key broader)
{
    return rates_have(rates, key) ? key : broader;
}

static inline struct cost cost_of_quotient(sb_total amount, uint64_t unit, int64_t source)
{
    amount += unit / 2;
    /* Nearly every call takes the first way, which compiles to a multiplication. */
    sb_total picousd = amount <= UINT64_MAX ? (uint64_t)amount / unit : amount / unit;

    if (picousd > INT64_MAX)
        return (struct cost){0, SB_COST_UNPRICED};
    return (struct cost){(int64_t)picousd, source};
}

struct cost rates_cost(const struct rates *rates, const sb_usage *usage)
{
    struct bill bill = {rates,
                        usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens};
    enum rate_key write = key_or(rates, RATE_CACHE_WRITE, RATE_INPUT);
    int64_t writes_1h = MIN(usage->cache_write_1h_tokens, usage->cache_write_tokens);
    int64_t reasoning = MIN(usage->reasoning_tokens, usage->output_tokens);

    if (!rates_cover_calls(rates))
        return (struct cost){0, SB_COST_UNPRICED};
    bill_add(&bill, usage->input_tokens, RATE_INPUT);
    bill_add(&bill, usage->cache_read_tokens, key_or(rates, RATE_CACHE_READ, RATE_INPUT));
    bill_add(&bill, usage->cache_write_tokens - writes_1h,
             key_or(rates, RATE_CACHE_WRITE_5M, write));
    bill_add(&bill, writes_1h, key_or(rates, RATE_CACHE_WRITE_1H, write));
    bill_add(&bill, usage->output_tokens - reasoning, RATE_OUTPUT);
    bill_add(&bill, reasoning, key_or(rates, RATE_REASONING, RATE_OUTPUT));
    bill_add(&bill, rates_have(rates, RATE_REQUESTS) ? THOUSAND : 0, RATE_REQUESTS);
    bill_add(&bill, usage->web_searches * THOUSAND, RATE_SEARCHES);
    return cost_of_quotient(bill.millionths, MILLION,
                            bill.lacks_a_rate ? SB_COST_GUESSED : SB_COST_COMPUTED);
}

struct cost cost_scale(struct cost cost, int64_t share)
{
    return cost_of_quotient((sb_total)cost.picousd * (uint64_t)share, SB_PICO_PER_USD, cost.source);
}
