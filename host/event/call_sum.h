/* The sum of some model calls. */
#ifndef HOST_EVENT_CALL_SUM_H
#define HOST_EVENT_CALL_SUM_H

#include "event/fields.h"
#include "event/usage.h"

struct call_sum {
    int64_t picousd;
    int64_t counts[USAGE_FIELD_COUNT];
    uint32_t calls;
    bool any_priced;
    bool any_unsure;
    bool any_usage;
};

/* Takes a ModelCallComplete, or a ModelCallFailed, which costs nothing. */
static inline struct call_sum call_sum_of(const struct event *event)
{
    const sb_model_call_complete *call = &event->call;
    struct call_sum part = {.calls = 1};

    if (event->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return part;
    part.picousd = call->cost_picousd;
    part.any_priced = call->cost_source != SB_COST_UNPRICED;
    part.any_unsure = !part.any_priced || call->cost_source == SB_COST_GUESSED;
    part.any_usage = call->usage != NULL;
    if (call->usage)
        memcpy(part.counts, &call->usage->input_tokens, sizeof part.counts);
    return part;
}

static inline void call_sum_add(struct call_sum *sum, const struct call_sum *part)
{
    sum->calls += part->calls;
    sum->any_priced |= part->any_priced;
    sum->any_unsure |= part->any_unsure;
    sum->any_usage |= part->any_usage;
    if (__builtin_add_overflow(sum->picousd, part->picousd, &sum->picousd)) {
        sum->picousd = INT64_MAX;
        sum->any_unsure = true;
    }
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        sum->counts[i] = MIN(sum->counts[i] + part->counts[i], USAGE_MAX_COUNT);
}

/* Makes the sum's counts the usage of an AgentRunComplete. */
static inline void call_sum_set_usage(const struct call_sum *sum, struct event *run)
{
    memcpy(&event_add_usage(run)->input_tokens, sum->counts, sizeof sum->counts);
}

#endif
