/* The sum of some model calls. */
#ifndef HOST_INPUT_TALLY_H
#define HOST_INPUT_TALLY_H

#include "event/fields.h"
#include "event/usage.h"

struct tally {
    int64_t picousd;
    int64_t counts[USAGE_FIELD_COUNT];
    uint32_t calls;
    bool any_priced;
    bool any_unsure;
    bool any_usage;
};

/* Takes a ModelCallComplete, or a ModelCallFailed, which costs nothing. */
static inline struct tally tally_of(const struct event *event)
{
    const sb_model_call_complete *call = &event->call;
    struct tally tally = {.calls = 1};

    if (event->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return tally;
    tally.picousd = call->cost_picousd;
    tally.any_priced = call->cost_source != SB_COST_UNPRICED;
    tally.any_unsure = !tally.any_priced || call->cost_source == SB_COST_GUESSED;
    tally.any_usage = call->usage != NULL;
    if (call->usage)
        memcpy(tally.counts, &call->usage->input_tokens, sizeof tally.counts);
    return tally;
}

static inline void tally_add(struct tally *sum, const struct tally *part)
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

#endif
