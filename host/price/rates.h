/* A set of rates, and what a usage costs at them. */
#ifndef HOST_PRICE_RATES_H
#define HOST_PRICE_RATES_H

#include <signalbus/event-types.h>
#include <stdbool.h>

enum rate_key {
    RATE_INPUT,
    RATE_OUTPUT,
    RATE_CACHE_READ,
    RATE_CACHE_WRITE,
    RATE_CACHE_WRITE_5M,
    RATE_CACHE_WRITE_1H,
    RATE_REASONING,
    RATE_REQUESTS,
    RATE_SEARCHES,
    RATE_KEYS
};

/* Applies to the whole of a call with more than `start` input tokens. */
struct tier {
    int64_t start; /* Negative after the last tier. */
    int64_t price;
};

/* In picodollars for a million tokens, or for a thousand requests or searches. */
struct rate {
    int64_t base;
    const struct tier *tiers; /* NULL if there are none. */
};

struct rates {
    uint32_t given; /* A bit for each key. A rate of 0 is given. */
    struct rate of[RATE_KEYS];
};

/* The source is SB_COST_COMPUTED, SB_COST_GUESSED or SB_COST_UNPRICED. */
struct cost {
    int64_t picousd;
    int64_t source;
};

static inline bool rates_have(const struct rates *rates, enum rate_key key)
{
    return rates->given >> key & 1;
}

static inline void rates_set(struct rates *rates, enum rate_key key, struct rate rate)
{
    rates->given |= 1U << key;
    rates->of[key] = rate;
}

static inline void cost_doubt(struct cost *cost)
{
    if (cost->source == SB_COST_COMPUTED)
        cost->source = SB_COST_GUESSED;
}

/* Gives `rates` those of `more` that it lacks. */
void rates_fill(struct rates *rates, const struct rates *more);

/* False for a model that is billed by something else, such as seconds or pages. */
bool rates_cover_calls(const struct rates *rates);

/* Rounded to the picodollar. Guessed if a count has no rate; unpriced if the
 * rates do not cover calls, or the sum is too large for an event. */
struct cost rates_cost(const struct rates *rates, const sb_usage *usage);

/* `share` is the part that is left to pay, in 10^-12. */
struct cost cost_scale(struct cost cost, int64_t share);

#endif
