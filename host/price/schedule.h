/* Picks the rates that a model has at one time and under a call's conditions. */
#ifndef HOST_PRICE_SCHEDULE_H
#define HOST_PRICE_SCHEDULE_H

#include "price/table.h"

static const int64_t SCHEDULE_DAY_NS = 86400LL * 1000000000;

enum {
    MOST_CONDITIONS = 16
};

/* What a call says about how it was served, such as speed = fast. */
struct condition {
    sb_label label;
    bool is_tier;    /* Its `service_tier`, whose value stands for a condition with any key. */
    bool is_settled; /* It is ordinary service, or its rates were found. */
};

struct conditions {
    struct condition of[MOST_CONDITIONS];
    uint32_t count;
};

/* The last of the model's periods that holds, or else its first. */
const struct period *schedule_period(const struct model *model, int64_t ts_ns);

/* Gives `rates` what it lacks from the variants that apply, and settles their conditions. */
void schedule_add_variants(const struct model *model, struct conditions *conditions, int64_t ts_ns,
                           struct rates *rates);

/* Whether its value is one of the providers' words for ordinary service. */
bool schedule_is_standard(sb_label condition);

/* Ignores case. */
bool schedule_same_word(sb_str word, sb_str other);

#endif
