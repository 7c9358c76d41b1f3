#include "ledger/breakdown.h"

#include "ledger/scan.h"

/* One pass over the ledger. */
struct breakdown_pass {
    struct breakdown *table;
    bool by[DIMENSIONS];
    bool only_chosen_runs;
    bool lacked_runs;   /* It met a cell whose agent only its run can tell. */
    bool lacked_labels; /* It met one that may have a label through its run. */
    bool uses_run_labels;
    int64_t period;
    struct cell_table *notes; /* Unless NULL, doubtful cells are also added here. */
};

/* Models have no tool calls and tools no model calls; runs have neither model nor tool. */
static bool belongs(const struct breakdown_pass *pass, const struct cell *cell)
{
    if (pass->by[BY_COST_NOTE])
        return cell_is_doubtful(cell);
    return (!pass->by[BY_MODEL] && !pass->by[BY_TOOL]) ||
           (pass->by[BY_MODEL] && (cell->sums[SUM_CALLS] || cell->sums[SUM_FAILED_CALLS])) ||
           (pass->by[BY_TOOL] && cell->sums[SUM_TOOL_CALLS]);
}

static int64_t agent_of(struct breakdown_pass *pass, const struct cell *cell)
{
    const struct run_index *runs = pass->table->reader->runs;

    if (!cell_lacks_agent(cell))
        return cell->key.agent;
    pass->lacked_runs = !runs;
    const struct run_facts *run = runs ? runs_find(runs, cell) : NULL;
    return run ? run->agent : 0;
}

/* A label on a run holds for all in it that has no value of its own. */
static int64_t labels_of(struct breakdown_pass *pass, const struct cell *cell)
{
    struct labels *labels = pass->table->labels;
    int64_t own = labels_reduce(labels, cell->key.labels);

    if (!labels_lack_any(labels, own))
        return own;
    pass->lacked_labels = true;
    const struct run_facts *run =
        pass->uses_run_labels ? runs_find(pass->table->reader->runs, cell) : NULL;
    return run && run->labels ? labels_inherit(labels, own, labels_reduce(labels, run->labels))
                              : own;
}

static bool is_chosen(const struct breakdown_pass *pass, const struct cell *cell)
{
    const struct run_facts *run = runs_find(pass->table->reader->runs, cell);

    return run && run->is_chosen;
}

static void add_cell(const struct cell *cell, void *data)
{
    struct breakdown_pass *pass = data;
    const bool *by = pass->by;

    if (!belongs(pass, cell) || (pass->only_chosen_runs && !is_chosen(pass, cell)))
        return;
    struct cell_key key = {
        .model = by[BY_MODEL] ? cell->key.model : 0,
        .tool = by[BY_TOOL] ? cell->key.tool : 0,
        .agent = by[BY_AGENT] ? agent_of(pass, cell) : 0,
        .service = by[BY_SERVICE] ? cell->key.service
                   : by[BY_RUN]   ? run_key(cell).service
                                  : 0,
        .labels = by[BY_LABEL] ? labels_of(pass, cell) : 0,
        .note = by[BY_COST_NOTE] ? cell->key.note : 0,
        .period = pass->period,
        .run = by[BY_RUN] ? cell->key.run : (sb_str){0},
    };
    cell_table_add(pass->table->sums, &key, cell);
    if (pass->notes && cell_is_doubtful(cell))
        cell_table_add(pass->notes, &(struct cell_key){.note = cell->key.note}, cell);
}

static void scan_periods(struct breakdown_pass *pass, const struct scan *scan, enum unit unit)
{
    const struct ledger_reader *reader = pass->table->reader;
    int64_t from_ns = reader->span.from_ns;

    for (;;) {
        int64_t next_ns = ledger_next_time(reader, from_ns);

        if (next_ns >= reader->span.to_ns)
            return;
        struct span period = period_at(reader->zone, unit, next_ns);

        pass->period = period.from_ns;
        scan_span(scan, MAX(from_ns, period.from_ns), MIN(period.to_ns, reader->span.to_ns));
        from_ns = period.to_ns;
    }
}

static enum detail detail_needed(const struct breakdown_pass *pass)
{
    if (pass->by[BY_COST_NOTE])
        return DETAIL_NOTES;
    if (pass->by[BY_RUN] || pass->uses_run_labels)
        return DETAIL_RUNS;
    return pass->by[BY_AGENT] ? DETAIL_AGENTLESS_RUNS : DETAIL_NO_RUNS;
}

static void add_up_cells(struct breakdown_pass *pass)
{
    struct breakdown *table = pass->table;
    struct scan scan = {table->reader->db, detail_needed(pass), add_cell, pass,
                        table->reader->late};
    enum unit unit;

    g_clear_pointer(&table->sums, cell_table_free);
    table->sums = cell_table_new();
    if (grouping_unit(&table->grouping, &unit))
        scan_periods(pass, &scan, unit);
    else
        scan_span(&scan, table->reader->span.from_ns, table->reader->span.to_ns);
}

/* Whether the pass for the total has met every note, which spares them a pass of their own. */
static bool has_all_notes(const struct ledger_reader *reader)
{
    return reader->notes && !reader->late->prices &&
           !g_hash_table_contains(reader->notes->index, &(struct cell_key){0});
}

static void fill_sums(struct breakdown_pass *pass)
{
    struct breakdown *table = pass->table;
    struct ledger_reader *reader = table->reader;

    if (pass->by[BY_COST_NOTE] && table->grouping.count == 1 && has_all_notes(reader)) {
        table->sums = g_steal_pointer(&reader->notes);
        return;
    }
    if (table->grouping.count == 0) {
        g_clear_pointer(&reader->notes, cell_table_free);
        reader->notes = cell_table_new();
        pass->notes = reader->notes;
    }
    add_up_cells(pass);
    pass->uses_run_labels = pass->lacked_labels && ledger_runs(reader)->has_labels;
    if (pass->lacked_runs || pass->uses_run_labels) {
        ledger_runs(reader);
        add_up_cells(pass);
    }
}

static void finish_rows(const struct breakdown *table, bool by_run)
{
    for (guint i = 0; i < table->rows->len; i++) {
        struct cell *row = table->rows->pdata[i];
        const struct run_facts *run = by_run ? runs_find(table->reader->runs, row) : NULL;

        /* A run's own total repeats its calls, so it is kept only for a run that has none. */
        if (!run || run->has_calls)
            row->sums[SUM_STATED_COST] = 0;
        for (int timed = 0; timed < TIMED_KINDS; timed++)
            durations_sort(row->durations[timed]);
    }
}

sb_str breakdown_key(const struct breakdown *table, const struct cell *row, size_t place)
{
    enum dimension dimension = table->grouping.by[place].dimension;
    struct ledger_reader *reader = table->reader;

    switch (dimension) {
    case BY_MODEL:
        return names_text(reader->names, row->key.model);
    case BY_AGENT:
        return names_text(reader->names, row->key.agent);
    case BY_RUN:
        return row->key.run;
    case BY_TOOL:
        return names_text(reader->names, row->key.tool);
    case BY_SERVICE:
        return names_text(reader->names, row->key.service);
    case BY_COST_NOTE:
        return names_text(reader->names, row->key.note);
    case BY_LABEL:
        return labels_value(table->labels, row->key.labels, place);
    default:
        if (!g_hash_table_contains(table->period_names, &row->key.period))
            g_hash_table_insert(table->period_names, g_memdup2(&row->key.period, sizeof(int64_t)),
                                period_name(reader->zone, (enum unit)dimension, row->key.period));
        return sb_str_of(g_hash_table_lookup(table->period_names, &row->key.period));
    }
}

static int compare_text(sb_str a, sb_str b)
{
    int order = a.len && b.len ? memcmp(a.ptr, b.ptr, MIN(a.len, b.len)) : 0;

    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static int dearest_first(const void *first, const void *second, void *data)
{
    const struct breakdown *table = data;
    const struct cell *a = *(struct cell *const *)first;
    const struct cell *b = *(struct cell *const *)second;
    sb_total a_cost = a->sums[SUM_COST] + a->sums[SUM_STATED_COST];
    sb_total b_cost = b->sums[SUM_COST] + b->sums[SUM_STATED_COST];
    sb_total a_calls = a->sums[SUM_CALLS] + a->sums[SUM_TOOL_CALLS];
    sb_total b_calls = b->sums[SUM_CALLS] + b->sums[SUM_TOOL_CALLS];
    int order = 0;

    if (a_cost != b_cost)
        return a_cost > b_cost ? -1 : 1;
    if (a_calls != b_calls)
        return a_calls > b_calls ? -1 : 1;
    for (size_t place = 0; !order && place < table->grouping.count; place++)
        order = compare_text(breakdown_key(table, a, place), breakdown_key(table, b, place));
    return order;
}

static int earliest_first(const void *first, const void *second)
{
    int64_t a = (*(struct cell *const *)first)->key.period;
    int64_t b = (*(struct cell *const *)second)->key.period;

    return (a > b) - (a < b);
}

static void sort_rows(struct breakdown *table, size_t limit)
{
    enum unit unit;

    g_ptr_array_sort_with_data(table->rows, dearest_first, table);
    if (limit && table->rows->len > limit) {
        table->omitted = table->rows->len - limit;
        g_ptr_array_set_size(table->rows, (int)limit);
    }
    if (grouping_unit(&table->grouping, &unit))
        g_ptr_array_sort(table->rows, earliest_first); /* GLib's sort is stable. */
}

struct breakdown *breakdown_read(struct ledger_reader *reader, struct grouping grouping,
                                 size_t limit)
{
    struct breakdown *table = g_new(struct breakdown, 1);
    struct breakdown_pass pass = {table};

    *table = (struct breakdown){
        reader, grouping, .labels = labels_new(reader->db, &grouping),
        .period_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    for (size_t place = 0; place < grouping.count; place++)
        pass.by[grouping.by[place].dimension] = true;
    if (pass.by[BY_RUN])
        ledger_runs(reader);
    pass.only_chosen_runs = pass.by[BY_RUN] && grouping.count == 1 && limit;
    if (pass.only_chosen_runs)
        runs_choose_dearest(reader->runs, limit);
    fill_sums(&pass);
    table->rows = g_ptr_array_new();
    g_ptr_array_extend(table->rows, table->sums->cells, NULL, NULL);
    finish_rows(table, pass.by[BY_RUN]);
    sort_rows(table, limit);
    if (pass.only_chosen_runs)
        table->omitted = reader->runs->in_span - table->rows->len;
    return table;
}

void breakdown_free(struct breakdown *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->rows);
    g_hash_table_unref(table->period_names);
    labels_free(table->labels);
    cell_table_free(table->sums);
    g_free(table);
}
