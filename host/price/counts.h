/* A usage as counts of the price file's units, each of which includes its parts. */
#ifndef HOST_PRICE_COUNTS_H
#define HOST_PRICE_COUNTS_H

#include "price/units.h"

struct count {
    const struct unit *unit;
    sb_total millionths; /* Above 0. */
};

struct counts {
    struct count of[MOST_UNITS]; /* The shallowest unit comes first. */
    uint32_t count;
    sb_str unknown; /* The first name in the usage that is no unit, or null. */
};

/* The least and the most that an amount can be, in millionths. */
struct bounds {
    sb_total least;
    sb_total most;
};

void counts_read(struct counts *counts, const struct units *units, const sb_usage *usage);

/* What was counted of a unit. For one that the usage leaves out, that is the sum
 * of its parts, or what the counts tell about the overlap of two that cross in it. */
struct bounds counts_of(const struct counts *counts, const struct unit *unit);

#endif
