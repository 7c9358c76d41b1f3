#include "render/columns.h"

enum subject {
    OF_MODELS = 1,
    OF_TOOLS = 2,
    OF_TOOLS_ALONE = 4, /* People get these in a table by tool only. */
    OF_RUNS = 8,
    OF_ONE_RUN = 16,
    OF_PERIODS = 32,
};

static const struct value null = {.is_null = true};

struct value share_value(sb_total part, sb_total whole)
{
    return whole ? (struct value){.amount = (part * 1000000 + whole / 2) / whole} : null;
}

static struct value get_key(const struct column *column, const struct breakdown *table,
                            const struct cell *row)
{
    return text_value(breakdown_key(table, row, column->which));
}

static struct value get_run_fact(const struct column *column, const struct breakdown *table,
                                 const struct cell *row)
{
    int64_t name = column->which == BY_AGENT ? row->run.agent : row->run.service;

    return text_value(names_text(table->reader->names, name));
}

static struct value get_sum(const struct column *column, const struct breakdown *table,
                            const struct cell *row)
{
    return (struct value){.amount = row->sums[column->which]};
}

/* An unknown cost is not a cost of 0. */
static struct value get_cost(const struct column *column, const struct breakdown *table,
                             const struct cell *row)
{
    bool is_unknown = row->sums[SUM_CALLS] && row->sums[SUM_UNPRICED] == row->sums[SUM_CALLS];

    return (struct value){is_unknown, row->sums[SUM_COST], .is_guessed = row->sums[SUM_GUESSED],
                          .is_partial = row->sums[SUM_UNPRICED]};
}

struct value spend_value(const struct cell *row)
{
    struct value value = get_cost(NULL, NULL, row);

    value.amount = cell_spend(row);
    value.is_null &= value.amount == 0;
    return value;
}

static struct value get_start(const struct column *column, const struct breakdown *table,
                              const struct cell *row)
{
    const char *pattern = column->audience == FOR_PEOPLE ? TIME_FOR_PEOPLE : TIME_FOR_PROGRAMS;

    return row->key.run.len ? text_value(breakdown_time(table, pattern, row->run.started_ns))
                            : null;
}

static struct value get_length(const struct column *column, const struct breakdown *table,
                               const struct cell *row)
{
    int64_t microseconds = (row->run.last_ns - row->run.started_ns) / 1000;

    return row->key.run.len ? (struct value){.amount = (sb_total)microseconds} : null;
}

static struct value get_partial(const struct column *column, const struct breakdown *table,
                                const struct cell *row)
{
    return (struct value){.amount = breakdown_is_partial(table, row)};
}

static struct value get_own_total(const struct column *column, const struct breakdown *table,
                                  const struct cell *row)
{
    return (struct value){row->sums[SUM_STATED_COST] == 0, row->sums[SUM_STATED_COST]};
}

static struct value get_cache_share(const struct column *column, const struct breakdown *table,
                                    const struct cell *row)
{
    const sb_total *sums = row->sums;

    return share_value(sums[SUM_CACHE_READ],
                       sums[SUM_INPUT] + sums[SUM_CACHE_READ] + sums[SUM_CACHE_WRITE]);
}

static struct value get_failure_rate(const struct column *column, const struct breakdown *table,
                                     const struct cell *row)
{
    return share_value(row->sums[SUM_TOOL_FAILURES], row->sums[SUM_TOOL_CALLS]);
}

static struct value get_latency(const struct column *column, const struct breakdown *table,
                                const struct cell *row)
{
    enum timed timed = column->subject == OF_MODELS ? TIMED_CALLS : TIMED_TOOLS;
    int64_t microseconds = row->latency_us[timed][column->which];

    return (struct value){microseconds == 0, (sb_total)microseconds};
}

// clang-format off
static const struct column measures[] = {
    {"cost_usd", "Cost", VALUE_MONEY, get_cost, 0, OF_MODELS},
    {"own_total_usd", "Own total", VALUE_MONEY, get_own_total, 0, OF_ONE_RUN, true},
    {"own_total_usd", "Own total", VALUE_MONEY, get_own_total, 0, OF_RUNS, true, FOR_PROGRAMS_LAST},
    {"guessed_cost_usd", "Of it guessed", VALUE_MONEY, get_sum, SUM_GUESSED_COST, OF_MODELS, true, FOR_PROGRAMS_LAST},
    {"started", NULL, VALUE_TEXT, get_start, 0, OF_ONE_RUN, true, FOR_PROGRAMS_LAST},
    {"lasted_ms", "Lasted", VALUE_DURATION, get_length, 0, OF_ONE_RUN, true, FOR_PROGRAMS_LAST},
    {"calls", "Calls", VALUE_COUNT, get_sum, SUM_CALLS, OF_MODELS},
    {"failed_calls", "Failed", VALUE_COUNT, get_sum, SUM_FAILED_CALLS, OF_MODELS, true},
    {"guessed_calls", "Guessed", VALUE_COUNT, get_sum, SUM_GUESSED, OF_MODELS, true},
    {"unpriced_calls", "Unpriced", VALUE_COUNT, get_sum, SUM_UNPRICED, OF_MODELS, true},
    {"no_usage_calls", "No usage", VALUE_COUNT, get_sum, SUM_NO_USAGE, OF_MODELS, true, FOR_PROGRAMS_LAST},
    {"unpriced_tokens", NULL, VALUE_COUNT, get_sum, SUM_UNPRICED_TOKENS, OF_MODELS},
    {"tokens", "Tokens", VALUE_COUNT, get_sum, SUM_TOKENS, OF_MODELS},
    {"input_tokens", NULL, VALUE_COUNT, get_sum, SUM_INPUT, OF_MODELS},
    {"cache_read_tokens", NULL, VALUE_COUNT, get_sum, SUM_CACHE_READ, OF_MODELS},
    {"cache_write_tokens", NULL, VALUE_COUNT, get_sum, SUM_CACHE_WRITE, OF_MODELS},
    {"output_tokens", NULL, VALUE_COUNT, get_sum, SUM_OUTPUT, OF_MODELS},
    {"cache_share", "Cached", VALUE_SHARE, get_cache_share, 0, OF_MODELS, true},
    {"p50_ms", "p50", VALUE_DURATION, get_latency, P50, OF_MODELS, true},
    {"p95_ms", "p95", VALUE_DURATION, get_latency, P95, OF_MODELS, true},
    {"p99_ms", "p99", VALUE_DURATION, get_latency, P99, OF_MODELS, true},
    {"runs", "Runs", VALUE_COUNT, get_sum, SUM_RUNS, OF_RUNS, true},
    {"tool_calls", "Tool calls", VALUE_COUNT, get_sum, SUM_TOOL_CALLS, OF_TOOLS, true},
    {"tool_failures", "Failures", VALUE_COUNT, get_sum, SUM_TOOL_FAILURES, OF_TOOLS_ALONE},
    {"tool_failure_rate", "Tool fail rate", VALUE_SHARE, get_failure_rate, 0, OF_TOOLS, true},
    {"tool_p50_ms", "Tool p50", VALUE_DURATION, get_latency, P50, OF_TOOLS_ALONE, true},
    {"tool_p95_ms", "Tool p95", VALUE_DURATION, get_latency, P95, OF_TOOLS_ALONE, true},
    {"tool_p99_ms", "Tool p99", VALUE_DURATION, get_latency, P99, OF_TOOLS_ALONE, true},
    {"partial_period", NULL, VALUE_COUNT, get_partial, 0, OF_PERIODS, true, FOR_PROGRAMS_LAST},
};

static const struct column run_facts[] = {
    {"agent", "agent", VALUE_TEXT, get_run_fact, BY_AGENT, .is_optional = true},
    {"service", "service", VALUE_TEXT, get_run_fact, BY_SERVICE, .is_optional = true},
    {"started", "started", VALUE_TEXT, get_start, DIMENSIONS, .is_optional = true, FOR_PEOPLE},
};
// clang-format on

struct value column_named(const char *name, const struct cell *row)
{
    const struct column *column = measures;

    while (!g_str_equal(column->name, name))
        column++;
    return column_value(column, NULL, row);
}

static unsigned subjects_of(const struct grouping *grouping, bool for_people)
{
    enum unit unit;
    unsigned periods = grouping_unit(grouping, &unit) ? OF_PERIODS : 0;
    unsigned subjects = (grouping_is_of_calls(grouping) ? OF_MODELS : 0) |
                        (grouping_has(grouping, BY_TOOL) ? OF_TOOLS | OF_TOOLS_ALONE : 0);

    if (subjects)
        return periods | subjects;
    return periods | OF_MODELS | OF_TOOLS | (for_people ? 0 : OF_TOOLS_ALONE) |
           (grouping_has(grouping, BY_RUN) ? OF_ONE_RUN : OF_RUNS);
}

static GArray *list_keys(const struct grouping *grouping, bool for_people)
{
    GArray *columns = g_array_new(false, false, sizeof(struct column));

    for (unsigned place = 0; place < grouping->count; place++) {
        const char *name = grouping->by[place].name;

        g_array_append_vals(columns, &(struct column){name, name, VALUE_TEXT, get_key, place}, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(run_facts); i++) {
        if (grouping_has(grouping, BY_RUN) && !grouping_has(grouping, run_facts[i].which) &&
            column_is_for(&run_facts[i], for_people))
            g_array_append_vals(columns, &run_facts[i], 1);
    }
    return columns;
}

GArray *columns_of_keys(const struct grouping *grouping)
{
    return list_keys(grouping, false);
}

static int last_for_programs(const void *first, const void *second)
{
    const struct column *a = first;
    const struct column *b = second;

    return (a->audience == FOR_PROGRAMS_LAST) - (b->audience == FOR_PROGRAMS_LAST);
}

static GArray *list_columns(const struct grouping *grouping, bool for_people)
{
    GArray *columns = list_keys(grouping, for_people);
    unsigned subjects = subjects_of(grouping, for_people);

    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        if (measures[i].subject & subjects)
            g_array_append_vals(columns, &measures[i], 1);
    }
    if (!for_people)
        g_array_sort(columns, last_for_programs); /* GLib's sort is stable. */
    return columns;
}

GArray *columns_for_programs(const struct breakdown *table)
{
    return list_columns(&table->grouping, false);
}

GArray *columns_of_total(void)
{
    return list_columns(&(struct grouping){0}, false);
}

static bool says_anything(const struct column *column, const struct breakdown *table)
{
    for (size_t i = 0; i < table->rows->len; i++) {
        struct value value = column_value(column, table, breakdown_row(table, i));

        if (value.amount || value.text.len)
            return true;
    }
    return false;
}

void columns_keep_for_people(GArray *columns, const struct breakdown *table)
{
    for (guint i = columns->len; i-- > 0;) {
        const struct column *column = column_at(columns, i);

        if (!column->heading || (column->is_optional && !says_anything(column, table)))
            g_array_remove_index(columns, i);
    }
}

GArray *columns_for_people(const struct breakdown *table)
{
    GArray *columns = list_columns(&table->grouping, true);

    columns_keep_for_people(columns, table);
    return columns;
}
