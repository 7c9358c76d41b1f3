#include "price/rates.h"

const struct rate *rates_find(const struct rates *rates, const struct unit *unit)
{
    for (uint32_t i = 0; i < rates->count; i++) {
        if (rates->of[i].unit == unit)
            return &rates->of[i];
    }
    return NULL;
}

void rates_add(struct rates *rates, struct rate rate)
{
    if (rates_find(rates, rate.unit))
        return;
    uint32_t at = rates->count++;
    for (; at > 0 && rates->of[at - 1].unit->depth < rate.unit->depth; at--)
        rates->of[at] = rates->of[at - 1];
    rates->of[at] = rate;
}

void rates_fill(struct rates *rates, const struct rates *more)
{
    for (uint32_t i = 0; i < more->count; i++)
        rates_add(rates, more->of[i]);
    rates->is_free |= more->is_free;
}
