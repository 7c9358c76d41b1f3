/* What providers bill by, and the price file's format cannot say. */
#ifndef HOST_PRICE_QUIRKS_H
#define HOST_PRICE_QUIRKS_H

#include "price/lookup.h"

struct quirks {
    int64_t least_seconds; /* Shorter audio is billed as this long. */
    bool knows_us_rate;    /* Whether `us_surcharge` holds. */
    int us_surcharge;      /* The percentage on tokens for inference_geo = us. */
    bool peaks_on_weekdays;
};

struct quirks quirks_of(const struct match *match);

/* Whether the file is known to be wrong about this period at this time. */
bool quirks_doubt_period(const struct quirks *quirks, const struct period *period, int64_t ts_ns);

#endif
