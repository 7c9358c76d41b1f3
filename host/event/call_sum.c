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

static void add_unit(struct unit_sum *sum, uint8_t id, int64_t millionths)
{
    size_t i = 0;

    while (i < CALL_SUM_UNITS && sum->ids[i] && sum->ids[i] != id)
        i++;
    if (!id || i == CALL_SUM_UNITS) {
        sum->lacks_some = true;
        return;
    }
    sum->ids[i] = id;
    sum->millionths[i] = CLAMP(sum->millionths[i] + millionths, 0, USAGE_MAX_MILLIONTHS);
}

void unit_sum_add(struct unit_sum *sum, const sb_usage *usage, int sign)
{
    for (size_t i = 0; i < usage->unit_count; i++)
        add_unit(sum, id_of(usage->units[i].name), sign * usage->units[i].millionths);
}

static struct call_sum sum_of(int64_t picousd, int64_t source, const sb_usage *usage)
{
    struct call_sum sum = {
        .picousd = picousd,
        .calls = 1,
        .priced = source != SB_COST_UNPRICED,
        .unsure = source == SB_COST_UNPRICED || source == SB_COST_GUESSED,
        .with_usage = usage != NULL,
    };

    if (usage)
        memcpy(sum.counts, &usage->input_tokens, sizeof sum.counts);
    return sum;
}

struct call_sum call_sum_of(const struct event *event)
{
    if (event->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return (struct call_sum){.calls = 1};
    return sum_of(event->call.cost_picousd, event->call.cost_source, event->call.usage);
}

struct call_sum call_sum_of_run(const struct event *run)
{
    struct call_sum sum =
        sum_of(run->run.total_cost_picousd, run->run.cost_source, run->run.total_usage);

    sum.calls = (uint32_t)CLAMP(run->run.turns, 1, INT32_MAX);
    sum.priced *= sum.calls;
    sum.with_usage *= sum.calls;
    return sum;
}

void call_sum_add(struct call_sum *sum, const struct call_sum *part)
{
    sum->calls += part->calls;
    sum->priced += part->priced;
    sum->unsure += part->unsure;
    sum->with_usage += part->with_usage;
    if (__builtin_add_overflow(sum->picousd, part->picousd, &sum->picousd)) {
        sum->picousd = INT64_MAX;
        sum->unsure++;
    }
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        sum->counts[i] = MIN(sum->counts[i] + part->counts[i], USAGE_MAX_COUNT);
}

/* A sum that has hit a limit holds less than its parts. */
#define TAKE_OUT(whole, share) ((whole) -= MIN(whole, share))

void call_sum_subtract(struct call_sum *sum, const struct call_sum *part)
{
    TAKE_OUT(sum->calls, part->calls);
    TAKE_OUT(sum->priced, part->priced);
    TAKE_OUT(sum->unsure, part->unsure);
    TAKE_OUT(sum->with_usage, part->with_usage);
    TAKE_OUT(sum->picousd, part->picousd);
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        TAKE_OUT(sum->counts[i], part->counts[i]);
}

void call_sum_set_usage(const struct call_sum *sum, const struct unit_sum *units, struct event *run)
{
    memcpy(&event_add_usage(run)->input_tokens, sum->counts, sizeof sum->counts);
    for (size_t i = 0; units && i < CALL_SUM_UNITS && units->ids[i]; i++) {
        if (units->millionths[i] > 0)
            usage_add_unit(&run->store, name_of(units->ids[i]), units->millionths[i]);
    }
    if (units && units->lacks_some)
        usage_doubt(&run->store, COST_USAGE_TOO_LARGE, sb_str_of("units"));
}

void call_sum_set_cost(const struct call_sum *sum, bool is_partial, struct event *run)
{
    bool is_guess = sum->unsure > 0 || is_partial;

    event_set_cost(run, sum->picousd, is_guess ? SB_COST_GUESSED : SB_COST_COMPUTED);
    if (is_guess)
        run->run.cost_note = cost_note_of(is_partial ? COST_RUN_PARTIAL : COST_RUN_UNSURE);
}
