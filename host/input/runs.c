#include "input/runs.h"

#include "base/hash.h"
#include "input/unclaimed.h"

enum {
    GENERATION_SIZE = 1 << 16
};

struct run {
    uint64_t id; /* First, for g_int64_hash. */
    struct call_sum sum;
};

struct runs {
    /* When `recent` is full, `older` is dropped and `recent` takes its place. */
    GHashTable *recent;
    GHashTable *older;
    GArray *before; /* Each changed run as it was, for undoing. */
    struct unclaimed *unclaimed;
    bool missed_some;
};

static GHashTable *new_generation(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

struct runs *runs_new(void)
{
    struct runs runs = {new_generation(), new_generation(),
                        g_array_new(false, false, sizeof(struct run)), unclaimed_new()};

    return g_memdup2(&runs, sizeof runs);
}

void runs_free(struct runs *runs)
{
    g_hash_table_unref(runs->recent);
    g_hash_table_unref(runs->older);
    g_array_unref(runs->before);
    unclaimed_free(runs->unclaimed);
    g_free(runs);
}

static struct run *open_run(struct runs *runs, uint64_t id)
{
    struct run *run = g_hash_table_lookup(runs->recent, &id);

    if (run)
        return run;
    if (!g_hash_table_steal_extended(runs->older, &id, (void **)&run, NULL))
        run = g_memdup2(&(struct run){.id = id}, sizeof *run);
    g_hash_table_add(runs->recent, run);
    return run;
}

/* NULL if it has had no calls. */
static struct run *take_run(struct runs *runs, uint64_t id)
{
    struct run *run = NULL;

    if (!g_hash_table_steal_extended(runs->recent, &id, (void **)&run, NULL))
        g_hash_table_steal_extended(runs->older, &id, (void **)&run, NULL);
    return run;
}

/* The pricer asks by copying the total. Where the two differ, an earlier host has
 * replaced it already. A figure that can be relied on does not give way to a guess. */
static bool should_replace(const struct call_sum *sum, const sb_agent_run_complete *end)
{
    if (end->reported_cost_picousd == 0 || end->reported_cost_picousd != end->total_cost_picousd)
        return false;
    return end->cost_source == SB_COST_GUESSED ||
           (end->cost_source == SB_COST_REPORTED && !sum->any_unsure);
}

static bool fill_totals(const struct call_sum *sum, bool partial, struct event *event)
{
    bool replace = should_replace(sum, &event->run) && !partial;
    bool set_cost = sum->any_priced && (replace || event->run.cost_source == SB_COST_UNPRICED);
    bool set_usage = sum->any_usage && (replace || !event->run.total_usage);

    if (set_cost)
        call_sum_set_cost(sum, partial, event);
    if (set_usage)
        call_sum_set_usage(sum, event);
    return set_cost || set_usage;
}

/* The turns of a run from a span are the calls that its trace was known to have. */
static bool end_traced_run(struct runs *runs, struct call_sum *sum, struct event *event)
{
    enum adoption adoption = unclaimed_adopt(runs->unclaimed, &event->run, sum);
    bool partial = sum->calls < event->run.turns || adoption == ADOPTED_IN_PART ||
                   (adoption == ADOPTED_BY_TIME && runs->missed_some);
    bool has_more_turns = sum->calls > event->run.turns;

    if (has_more_turns)
        event->run.turns = sum->calls;
    return fill_totals(sum, partial, event) || has_more_turns;
}

static uint64_t run_id(const struct event *event, sb_str name)
{
    sb_str service = event->base.service;

    return hash_64(name.ptr, name.len, hash_64(service.ptr, service.len, 0));
}

static bool is_traced(const struct event *event)
{
    return event->base.span_id.len > 0 && event->base.trace_id.len > 0;
}

static bool end_run(struct runs *runs, struct event *event)
{
    uint64_t id = run_id(event, event->run.agent_id);
    g_autofree struct run *run = take_run(runs, id);
    struct call_sum sum = run ? run->sum : (struct call_sum){0};

    if (run)
        g_array_append_val(runs->before, *run);
    if (is_traced(event))
        return end_traced_run(runs, &sum, event);
    return fill_totals(&sum, runs->missed_some && sum.calls < event->run.turns, event);
}

static void add_call(struct runs *runs, const struct event *event)
{
    struct run *run = open_run(runs, run_id(event, event->call.agent_id));
    struct call_sum part = call_sum_of(event);

    g_array_append_val(runs->before, *run);
    call_sum_add(&run->sum, &part);
}

bool runs_observe(struct runs *runs, struct event *event)
{
    if (event->base.kind == SB_KIND_AGENT_RUN_COMPLETE)
        return event->run.agent_id.len > 0 && end_run(runs, event);

    /* A failed call has agent_id in the same place. It is a turn only in a trace. */
    sb_str name = event->call.agent_id;
    if (is_traced(event) && sb_str_equal(name, event->base.trace_id))
        unclaimed_add(runs->unclaimed, event);
    else if (name.len > 0 && (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE || is_traced(event)))
        add_call(runs, event);
    return false;
}

void runs_keep(struct runs *runs)
{
    g_array_set_size(runs->before, 0);
    unclaimed_keep(runs->unclaimed);
    if (g_hash_table_size(runs->recent) < GENERATION_SIZE)
        return;
    runs->missed_some |= g_hash_table_size(runs->older) > 0;
    g_hash_table_unref(runs->older);
    runs->older = runs->recent;
    runs->recent = new_generation();
}

void runs_undo(struct runs *runs)
{
    for (guint i = runs->before->len; i-- > 0;) {
        const struct run *before = &g_array_index(runs->before, struct run, i);

        *open_run(runs, before->id) = *before;
    }
    unclaimed_undo(runs->unclaimed);
    runs_keep(runs);
}

void runs_missed_some(struct runs *runs)
{
    runs->missed_some = true;
}
