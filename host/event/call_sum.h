/* The sum of some model calls. Many thousands are kept, so it is small, and may be copied. */
#ifndef HOST_EVENT_CALL_SUM_H
#define HOST_EVENT_CALL_SUM_H

#include "event/fields.h"

enum {
    CALL_SUM_UNITS = 24 /* More than text, audio, images and video in every place make. */
};

struct call_sum {
    int64_t picousd;
    int64_t counts[USAGE_FIELD_COUNT];
    uint32_t calls;
    uint32_t priced; /* These three count calls too. */
    uint32_t unsure;
    uint32_t with_usage;
};

/* The sum of their usages' units, which few calls have. */
struct unit_sum {
    bool lacks_some;             /* They found no room. */
    uint8_t ids[CALL_SUM_UNITS]; /* Each stands for a name; 0 after the last. */
    int64_t millionths[CALL_SUM_UNITS];
};

/* With a `sign` of -1, it takes them out. */
void unit_sum_add(struct unit_sum *sum, const sb_usage *usage, int sign);

/* Takes a ModelCallComplete, or a ModelCallFailed, which costs nothing. */
struct call_sum call_sum_of(const struct event *event);

void call_sum_add(struct call_sum *sum, const struct call_sum *part);

/* Takes out a part that was added. */
void call_sum_subtract(struct call_sum *sum, const struct call_sum *part);

/* The sum that an AgentRunComplete's totals were made from. */
struct call_sum call_sum_of_run(const struct event *run);

/* Make the sum the usage, or the cost, of an AgentRunComplete. A partial sum lacks some calls.
 * `units` may be NULL. */
void call_sum_set_usage(const struct call_sum *sum, const struct unit_sum *units,
                        struct event *run);
void call_sum_set_cost(const struct call_sum *sum, bool is_partial, struct event *run);

#endif
