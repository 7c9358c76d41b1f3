/* The stage's memory starts small. It doubles, up to `call_memory`, rather than forget a call
 * whose run may still come. */
#include "common/clock.h"
#include "stage/calls.h"

enum {
    FIRST_HISTORY_SIZE = 8 << 20,
    FIRST_RUNS_SIZE = 12 << 20
};

static const uint64_t LARGEST_MEMORY = UINT64_C(8) << 30; /* A quarter of what refs can count. */
static const int64_t LONGEST_RUN_NS = INT64_C(3600) * NS_PER_SECOND;

struct awaited {
    uint32_t span;
    int64_t since_ns;
};

bool growth_init(struct calls *calls, uint64_t call_memory)
{
    struct growth *growth = &calls->growth;
    size_t size = CLAMP(call_memory, RECENT_LEAST_SIZE, LARGEST_MEMORY);

    growth->awaited = g_array_new(false, false, sizeof(struct awaited));
    for (; size > FIRST_HISTORY_SIZE; size /= 2)
        growth->doublings_left++;
    return recent_init(&calls->history, size) && recent_init(&calls->runs, FIRST_RUNS_SIZE);
}

void growth_await(struct calls *calls, const struct span *span)
{
    struct awaited awaited = {span->entry.ref, calls->passage->now_ns};

    if (calls->growth.doublings_left > 0)
        g_array_append_val(calls->growth.awaited, awaited);
}

static bool may_gain_run(const struct calls *calls, const struct awaited *awaited)
{
    const struct span *span = recent_at(&calls->history, awaited->span);

    for (int depth = 0; span && depth < DEEPEST_TRACE; depth++) {
        if (!span->has_arrived)
            return clock_wall_ns() - awaited->since_ns < LONGEST_RUN_NS;
        if (span_run(calls, span))
            return false;
        span = recent_at(&calls->history, span->parent);
    }
    return false;
}

/* Passes the awaited spans in the older half of the history, up to one that is still wanted. */
static bool is_about_to_forget(struct calls *calls)
{
    struct growth *growth = &calls->growth;

    for (; growth->passed < growth->awaited->len; growth->passed++) {
        const struct awaited *next =
            &g_array_index(growth->awaited, struct awaited, growth->passed);

        if (recent_age(&calls->history, next->span) < calls->history.capacity / 2)
            return false;
        if (growth->doublings_left > 0 && may_gain_run(calls, next))
            return true;
    }
    return false;
}

void growth_keep(struct calls *calls)
{
    struct growth *growth = &calls->growth;

    recent_keep(&calls->history);
    recent_keep(&calls->runs);
    if (is_about_to_forget(calls)) {
        growth->doublings_left = recent_double(&calls->history) ? growth->doublings_left - 1 : 0;
        if (calls->history.capacity / 2 > calls->runs.capacity)
            recent_double(&calls->runs);
    }
    if (growth->passed > growth->awaited->len / 2) {
        g_array_remove_range(growth->awaited, 0, growth->passed);
        growth->passed = 0;
    }
    growth->kept = growth->awaited->len;
}

void growth_undo(struct calls *calls)
{
    recent_undo(&calls->history);
    recent_undo(&calls->runs);
    g_array_set_size(calls->growth.awaited, calls->growth.kept);
}
