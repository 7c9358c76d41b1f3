#include "event/call_sum.h"

#include "base/lock.h"
#include "base/name.h"

/* The names of the units that this process has added up. A name never moves or goes. */
static struct {
    pthread_mutex_t lock;
    unsigned last_id;
    size_t lens[UINT8_MAX + 1];
    char texts[UINT8_MAX + 1][USAGE_MAX_NAME + 1];
} names = {PTHREAD_MUTEX_INITIALIZER};

static sb_str name_of(unsigned id)
{
    return (sb_str){names.texts[id], names.lens[id]};
}

/* 0 if there are too many names. */
static uint8_t id_of(sb_str name)
{
    LOCKED(&names.lock);

    for (unsigned id = 1; id <= names.last_id; id++) {
        if (name_equal(name_of(id), name))
            return (uint8_t)id;
    }
    if (names.last_id == UINT8_MAX)
        return 0;
    unsigned id = ++names.last_id;
    memcpy(names.texts[id], name.ptr, name.len);
    names.lens[id] = name.len;
    return (uint8_t)id;
}

static void add_unit(struct call_sum *sum, uint8_t id, int64_t millionths)
{
    size_t i = 0;

    while (i < CALL_SUM_UNITS && sum->unit_ids[i] && sum->unit_ids[i] != id)
        i++;
    if (!id || i == CALL_SUM_UNITS) {
        sum->lacks_units = true;
        return;
    }
    sum->unit_ids[i] = id;
    sum->unit_millionths[i] = MIN(sum->unit_millionths[i] + millionths, USAGE_MAX_MILLIONTHS);
}

struct call_sum call_sum_of(const struct event *event)
{
    const sb_model_call_complete *call = &event->call;
    struct call_sum part = {.calls = 1};

    if (event->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return part;
    part.picousd = call->cost_picousd;
    part.any_priced = call->cost_source != SB_COST_UNPRICED;
    part.any_unsure = !part.any_priced || call->cost_source == SB_COST_GUESSED;
    if (!call->usage)
        return part;
    part.any_usage = true;
    memcpy(part.counts, &call->usage->input_tokens, sizeof part.counts);
    for (size_t i = 0; i < call->usage->unit_count; i++)
        add_unit(&part, id_of(call->usage->units[i].name), call->usage->units[i].millionths);
    return part;
}

void call_sum_add(struct call_sum *sum, const struct call_sum *part)
{
    sum->calls += part->calls;
    sum->any_priced |= part->any_priced;
    sum->any_unsure |= part->any_unsure;
    sum->any_usage |= part->any_usage;
    sum->lacks_units |= part->lacks_units;
    if (__builtin_add_overflow(sum->picousd, part->picousd, &sum->picousd)) {
        sum->picousd = INT64_MAX;
        sum->any_unsure = true;
    }
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        sum->counts[i] = MIN(sum->counts[i] + part->counts[i], USAGE_MAX_COUNT);
    for (size_t i = 0; i < CALL_SUM_UNITS && part->unit_ids[i]; i++)
        add_unit(sum, part->unit_ids[i], part->unit_millionths[i]);
}

void call_sum_set_usage(const struct call_sum *sum, struct event *run)
{
    memcpy(&event_add_usage(run)->input_tokens, sum->counts, sizeof sum->counts);
    for (size_t i = 0; i < CALL_SUM_UNITS && sum->unit_ids[i]; i++)
        usage_add_unit(&run->store, name_of(sum->unit_ids[i]), sum->unit_millionths[i]);
    if (sum->lacks_units)
        usage_doubt(&run->store, COST_USAGE_TOO_LARGE, sb_str_of("units"));
}

void call_sum_set_cost(const struct call_sum *sum, bool is_partial, struct event *run)
{
    bool is_guess = sum->any_unsure || is_partial;

    event_set_cost(run, sum->picousd, is_guess ? SB_COST_GUESSED : SB_COST_COMPUTED);
    if (is_guess)
        run->run.cost_note = cost_note_of(is_partial ? COST_RUN_PARTIAL : COST_RUN_UNSURE);
}
