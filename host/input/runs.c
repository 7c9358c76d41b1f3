#include "input/runs.h"

#include "base/hash.h"
#include "event/fields.h"
#include "event/usage.h"

enum {
    GENERATION_SIZE = 1 << 16
};

struct run {
    uint64_t id; /* First, for g_int64_hash. */
    int64_t picousd;
    int64_t counts[USAGE_FIELD_COUNT];
    uint32_t calls;
    bool any_priced;
    bool any_unsure;
    bool any_usage;
};

struct runs {
    /* When `recent` is full, `older` is dropped and `recent` takes its place. */
    GHashTable *recent;
    GHashTable *older;
    GArray *before; /* Each changed run as it was, for undoing. */
    bool missed_some;
};

static GHashTable *new_generation(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

struct runs *runs_new(void)
{
    struct runs runs = {new_generation(), new_generation(),
                        g_array_new(false, false, sizeof(struct run))};

    return g_memdup2(&runs, sizeof runs);
}

void runs_free(struct runs *runs)
{
    g_hash_table_unref(runs->recent);
    g_hash_table_unref(runs->older);
    g_array_unref(runs->before);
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

static void add_call(struct run *run, const sb_model_call_complete *call)
{
    run->calls++;
    run->any_priced |= call->cost_source != SB_COST_UNPRICED;
    run->any_unsure |=
        call->cost_source == SB_COST_UNPRICED || call->cost_source == SB_COST_GUESSED;
    if (__builtin_add_overflow(run->picousd, call->cost_picousd, &run->picousd)) {
        run->picousd = INT64_MAX;
        run->any_unsure = true;
    }
    run->any_usage |= call->usage != NULL;
    for (size_t i = 0; call->usage && i < USAGE_FIELD_COUNT; i++)
        run->counts[i] = MIN(run->counts[i] + usage_count(call->usage, i), USAGE_MAX_COUNT);
}

/* The pricer asks by copying the total. Where the two differ, an earlier host has
 * replaced it already. A figure that can be relied on does not give way to a guess. */
static bool should_replace(const struct run *run, const sb_agent_run_complete *end)
{
    if (end->reported_cost_picousd == 0 || end->reported_cost_picousd != end->total_cost_picousd)
        return false;
    return end->cost_source == SB_COST_GUESSED ||
           (end->cost_source == SB_COST_REPORTED && !run->any_unsure);
}

static bool fill_totals(const struct runs *runs, const struct run *run, struct event *event)
{
    bool partial = runs->missed_some && run->calls < event->run.turns;
    bool replace = should_replace(run, &event->run) && !partial;
    bool set_cost = run->any_priced && (replace || event->run.cost_source == SB_COST_UNPRICED);
    bool set_usage = run->any_usage && (replace || !event->run.total_usage);

    if (set_cost)
        event_set_cost(event, run->picousd,
                       run->any_unsure || partial ? SB_COST_GUESSED : SB_COST_COMPUTED);
    if (set_usage)
        memcpy(&event_add_usage(event)->input_tokens, run->counts, sizeof run->counts);
    return set_cost || set_usage;
}

bool runs_observe(struct runs *runs, struct event *event)
{
    bool is_call = event->base.kind == SB_KIND_MODEL_CALL_COMPLETE;
    sb_str name = is_call ? event->call.agent_id : event->run.agent_id;
    sb_str service = event->base.service;

    if (name.len == 0)
        return false;
    struct run *run =
        open_run(runs, hash_64(name.ptr, name.len, hash_64(service.ptr, service.len, 0)));
    g_array_append_val(runs->before, *run);
    if (is_call) {
        add_call(run, &event->call);
        return false;
    }
    bool changed = fill_totals(runs, run, event);
    g_hash_table_remove(runs->recent, run);
    return changed;
}

void runs_keep(struct runs *runs)
{
    g_array_set_size(runs->before, 0);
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
    runs_keep(runs);
}

void runs_missed_some(struct runs *runs)
{
    runs->missed_some = true;
}
