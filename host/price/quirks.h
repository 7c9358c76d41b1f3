/* What providers bill by, and the price file's format cannot say. */
#ifndef HOST_PRICE_QUIRKS_H
#define HOST_PRICE_QUIRKS_H

#include "price/lookup.h"

struct quirks {
    int64_t least_seconds; /* Shorter audio is billed as this long. */
    bool knows_us_rate;    /* Whether `us_surcharge` holds. */
    int us_surcharge;      /* The percentage on tokens for inference_geo = us. */
    bool peaks_on_weekdays;
    bool input_is_text; /* A chat model, whose input is text unless the usage says otherwise. */
    const struct unit *lacks_rate; /* It is billed apart, and the file has no rate for it. */
    const struct unit *varies;     /* Its rate varies by call, and the file has the highest. */
};

struct quirks quirks_of(const struct match *match, const struct units *units);

/* Whether the file is known to be wrong about this period at this time. */
bool quirks_doubt_period(const struct quirks *quirks, const struct period *period, int64_t ts_ns);

#endif
