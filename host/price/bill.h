/* What a usage costs at a set of rates.
 *
 * Each thing that was counted is billed once, at the rate of the narrowest unit
 * that includes it: cached audio at cache_audio_read if there is such a rate,
 * and audio with no rate of its own as input. */
#ifndef HOST_PRICE_BILL_H
#define HOST_PRICE_BILL_H

#include "price/cost.h"
#include "price/rates.h"

struct terms {
    const struct units *units;
    const struct rates *rates;
    int token_surcharge;   /* In percent. */
    int64_t least_seconds; /* Shorter audio is billed as this long. */
    bool input_is_text;    /* Unless the usage says otherwise. */
};

/* Rounded once, to the picodollar. Guessed if a count has no rate, and unpriced if none has. */
struct cost bill_usage(const struct terms *terms, const sb_usage *usage);

#endif
