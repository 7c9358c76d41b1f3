/* A set of rates, at most one for each unit. */
#ifndef HOST_PRICE_RATES_H
#define HOST_PRICE_RATES_H

#include "price/units.h"

/* Applies to the whole of a call with more than `start` input tokens. */
struct tier {
    int64_t start; /* Negative after the last tier. */
    int64_t price;
};

/* In picodollars for `unit->per` of the unit. */
struct rate {
    const struct unit *unit;
    int64_t base;
    const struct tier *tiers; /* NULL if there are none. */
};

struct rates {
    struct rate *of; /* The deepest unit comes first. */
    uint32_t count;
    bool is_free; /* What has no rate costs nothing. */
};

/* Does nothing if the unit has a rate already. `rates->of` must have room. */
void rates_add(struct rates *rates, struct rate rate);

/* Gives `rates` those of `more` that it lacks. */
void rates_fill(struct rates *rates, const struct rates *more);

/* The unit's own rate, or NULL. */
const struct rate *rates_find(const struct rates *rates, const struct unit *unit);

/* The rate of the narrowest unit that includes this one, or NULL. */
static inline const struct rate *rates_covering(const struct rates *rates, const struct unit *unit)
{
    for (uint32_t i = 0; i < rates->count; i++) {
        if (unit_includes(rates->of[i].unit, unit))
            return &rates->of[i];
    }
    return NULL;
}

/* The price in a call that has that many input tokens, cached or not. */
static inline int64_t rate_price(const struct rate *rate, int64_t all_input)
{
    struct tier best = {-1, rate->base};

    for (const struct tier *tier = rate->tiers; tier && tier->start >= 0; tier++) {
        if (all_input > tier->start && tier->start >= best.start)
            best = *tier;
    }
    return best.price;
}

#endif
