/* A cost that was worked out, with the reason if it is not sure. */
#ifndef HOST_PRICE_COST_H
#define HOST_PRICE_COST_H

#include "common/cost_note.h"

#include <signalbus/format.h>

struct cost {
    int64_t picousd;
    int64_t source; /* SB_COST_COMPUTED, SB_COST_GUESSED or SB_COST_UNPRICED. */
    enum cost_reason reason;
    sb_str subject; /* The unit or condition at fault. It points into the prices or the call. */
    sb_str value;   /* The condition's. */
};

static inline struct cost cost_unpriced(enum cost_reason reason, sb_str subject)
{
    return (struct cost){0, SB_COST_UNPRICED, reason, subject};
}

static inline void cost_doubt(struct cost *cost)
{
    if (cost->source == SB_COST_COMPUTED)
        cost->source = SB_COST_GUESSED;
}

/* The first reason stays. */
static inline void cost_doubt_for(struct cost *cost, enum cost_reason reason, sb_str subject)
{
    if (cost->source == SB_COST_COMPUTED)
        *cost = (struct cost){cost->picousd, SB_COST_GUESSED, reason, subject};
}

/* Sets the amount to the nearest picodollar, or makes the cost unpriced if no event can hold it. */
static inline void cost_set_quotient(struct cost *cost, sb_total amount, uint64_t divisor)
{
    amount += divisor / 2;
    /* Nearly every call takes the first way, which compiles to a multiplication. */
    sb_total picousd = amount <= UINT64_MAX ? (uint64_t)amount / divisor : amount / divisor;

    if (picousd > INT64_MAX)
        *cost = cost_unpriced(COST_TOO_LARGE, (sb_str){0});
    else
        cost->picousd = (int64_t)picousd;
}

/* `share` is the part that is left to pay, in 10^-12. */
static inline void cost_scale(struct cost *cost, int64_t share)
{
    cost_set_quotient(cost, (sb_total)cost->picousd * (uint64_t)share, SB_PICO_PER_USD);
}

#endif
