#include "ledger/runs.h"

#include "ledger/hash.h"
#include "ledger/scan.h"
#include "ledger/schema.h"

enum {
    PAGE = 4096
};

struct run_scan {
    struct run_index *runs;
    bool in_span;
};

static gboolean is_same_hash(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(sb_key)) == 0;
}

/* The same in every report, so that runs of equal cost keep their order. */
static sb_key hash_of(const struct cell *cell)
{
    sb_str id = cell->key.run;
    XXH128_hash_t hash = XXH3_128bits_withSeed(id.ptr, id.len, (uint64_t)run_key(cell).service);

    return (sb_key){hash.high64, hash.low64};
}

static struct run_facts *run_at(const struct run_index *runs, size_t index)
{
    return (struct run_facts *)runs->pages->pdata[index / PAGE] + index % PAGE;
}

const struct run_facts *runs_find(const struct run_index *runs, const struct cell *cell)
{
    sb_key hash = hash_of(cell);

    return g_hash_table_lookup(runs->by_hash, &hash);
}

static struct run_facts *find_or_add(struct run_index *runs, const struct cell *cell)
{
    sb_key hash = hash_of(cell);
    struct run_facts *run = g_hash_table_lookup(runs->by_hash, &hash);

    if (run)
        return run;
    if (runs->count % PAGE == 0)
        g_ptr_array_add(runs->pages, g_new(struct run_facts, PAGE));
    run = run_at(runs, runs->count++);
    *run = (struct run_facts){hash, .has_id = cell->key.run.len > 0};
    g_hash_table_add(runs->by_hash, run);
    return run;
}

static void learn(const struct cell *cell, void *data)
{
    const struct run_scan *reading = data;
    struct run_facts *run = find_or_add(reading->runs, cell);

    if (!run->agent && run->has_id)
        run->agent = cell->key.agent;
    if (cell->key.service && (!run->service || cell->sums[SUM_RUNS]))
        run->service = cell->key.service;
    if (cell->sums[SUM_RUNS] && cell->key.labels && run->has_id && !run->labels) {
        run->labels = cell->key.labels;
        reading->runs->has_labels = true;
    }
    if (cell->sums[SUM_CALLS] && !run->has_calls) {
        run->has_calls = true;
        run->cost = 0;
    }
    if (reading->in_span) {
        run->in_span = true;
        run->cost += cell->sums[run->has_calls ? SUM_COST : SUM_STATED_COST];
    }
}

struct run_index *runs_read(struct db *db, struct late_costs *late, struct span span)
{
    struct run_index *runs = g_new0(struct run_index, 1);
    const int64_t edges[] = {span.from_ns - NS_PER_DAY, span.from_ns, span.to_ns,
                             span.to_ns + MIN(NS_PER_DAY, INT64_MAX - span.to_ns)};

    runs->by_hash = g_hash_table_new(g_int64_hash, is_same_hash);
    runs->pages = g_ptr_array_new_with_free_func(g_free);
    for (int part = 0; part < 3; part++) {
        struct run_scan reading = {runs, .in_span = part == 1};

        scan_span(&(struct scan){db, DETAIL_RUNS, learn, &reading, late}, edges[part],
                  edges[part + 1]);
    }
    for (size_t i = 0; i < runs->count; i++) {
        const struct run_facts *run = run_at(runs, i);

        runs->in_span += run->in_span && run->has_id;
        runs->without_calls += !run->has_calls && run->cost > 0;
        runs->own_totals += run->has_calls ? 0 : run->cost;
    }
    return runs;
}

void runs_free(struct run_index *runs)
{
    g_hash_table_unref(runs->by_hash);
    g_ptr_array_unref(runs->pages);
    g_free(runs);
}

static int dearest_first(const void *first, const void *second)
{
    const struct run_facts *a = *(struct run_facts *const *)first;
    const struct run_facts *b = *(struct run_facts *const *)second;

    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost)
                              : memcmp(&a->hash, &b->hash, sizeof a->hash);
}

static void keep_dearest(GPtrArray *candidates, size_t count)
{
    g_ptr_array_sort(candidates, dearest_first);
    g_ptr_array_set_size(candidates, (int)MIN(candidates->len, count));
}

void runs_choose_dearest(struct run_index *runs, size_t count)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    struct run_facts *last_kept = NULL;

    for (size_t i = 0; i < runs->count; i++) {
        struct run_facts *run = run_at(runs, i);

        run->is_chosen = false;
        if (!run->in_span || !run->has_id || (last_kept && dearest_first(&run, &last_kept) > 0))
            continue;
        g_ptr_array_add(candidates, run);
        if (candidates->len == 2 * count) {
            keep_dearest(candidates, count);
            last_kept = candidates->pdata[count - 1];
        }
    }
    keep_dearest(candidates, count);
    for (guint i = 0; i < candidates->len; i++)
        ((struct run_facts *)candidates->pdata[i])->is_chosen = true;
}
