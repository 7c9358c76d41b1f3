/* Picks the rates that a model has at one time and in one service tier. */
#ifndef HOST_PRICE_SCHEDULE_H
#define HOST_PRICE_SCHEDULE_H

#include "price/table.h"

static const int64_t SCHEDULE_DAY_NS = 86400LL * 1000000000;

/* The last of the model's periods that holds, or else its first. */
const struct period *schedule_period(const struct model *model, int64_t ts_ns);

/* Whether the file is known to be wrong about this period at this time. */
bool schedule_in_doubt(const struct model *model, const struct period *period, int64_t ts_ns);

/* Gives `rates` what it lacks from the variants that apply. True if one is for `tier`. */
bool schedule_add_variants(const struct model *model, sb_str tier, int64_t ts_ns,
                           struct rates *rates);

/* Whether `tier`, which may be null, is one of the providers' words for ordinary service. */
bool schedule_is_standard(sb_str tier);

/* Ignores case. */
bool schedule_same_tier(sb_str tier, sb_str other);

#endif
