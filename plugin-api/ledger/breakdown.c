#include "ledger/breakdown.h"

#include "common/clock.h"
#include "ledger/rows.h"
#include "ledger/sweep.h"

static struct span find_whole_periods(const struct ledger_reader *reader,
                                      const struct grouping *grouping)
{
    int64_t first_ns = ledger_first_time(reader);
    int64_t end_ns = MIN(reader->span.to_ns, clock_wall_ns());
    enum unit unit;

    if (!grouping_unit(grouping, &unit) || first_ns == INT64_MAX)
        return (struct span){INT64_MIN, INT64_MAX};
    int64_t first_day_ns = period_at(reader->zone, UNIT_DAY, first_ns).from_ns;
    int64_t from_ns = reader->span.from_ns > 0 ? reader->span.from_ns : INT64_MIN;
    return (struct span){MAX(from_ns, first_day_ns), period_at(reader->zone, unit, end_ns).from_ns};
}

struct breakdown *breakdown_new(struct ledger_reader *reader, const struct question *question)
{
    struct breakdown table = {
        .reader = reader,
        .grouping = question->grouping,
        .tally = tally_new(reader->db, &question->grouping, question->has_latency),
        .period_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .cells = g_array_new(false, false, sizeof(struct cell)),
        .rows = g_ptr_array_new(),
        .time_text = g_string_new(NULL),
        .whole_periods = find_whole_periods(reader, &question->grouping),
    };

    return g_memdup2(&table, sizeof table);
}

/* If it keeps only some runs, its tally is that of the total. */
static struct sweep_job start_job(const struct breakdown *table, const struct question *question)
{
    const struct grouping *grouping = &question->grouping;
    struct sweep_job job = {table->tally};
    bool is_by_run = grouping->count == 1 && grouping_has(grouping, BY_RUN);

    job.has_unit = grouping_unit(grouping, &job.unit);
    if (is_by_run && (question->limit || question->only_open) && !question->only_unpriced) {
        job.dearest = dearest_new(question->limit, question->only_open);
        job.tally = tally_new(table->reader->db, &(struct grouping){0}, false);
    }
    return job;
}

/* The rest is what the rows leave of the total. */
static void subtract_rows(struct breakdown *table, const struct tally *total)
{
    if (tally_group_count(total) == 0)
        return;
    tally_add_to(total, 0, &table->rest);
    for (size_t i = 0; i < table->rows->len; i++) {
        for (int sum = 0; sum < SUMS; sum++)
            table->rest.sums[sum] -= breakdown_row(table, i)->sums[sum];
    }
}

static void finish_table(struct breakdown *table, struct sweep_job *job, struct pass *pass,
                         const struct question *question)
{
    if (job->dearest)
        table->omitted = dearest_finish(job->dearest, pass, table->tally);
    rows_choose(table, question);
    if (job->tally == table->tally)
        return;
    if (!question->only_open)
        subtract_rows(table, job->tally);
    tally_free(job->tally);
}

void breakdown_read_all(struct ledger_reader *reader, const struct question *questions,
                        size_t count, struct breakdown **tables)
{
    g_autofree struct sweep_job *jobs = g_new(struct sweep_job, count);
    struct pass pass;

    pass_init(&pass, reader, reader->span);
    for (size_t i = 0; i < count; i++) {
        tables[i] = breakdown_new(reader, &questions[i]);
        jobs[i] = start_job(tables[i], &questions[i]);
    }
    sweep(&pass, jobs, count);
    for (size_t i = 0; i < count; i++)
        finish_table(tables[i], &jobs[i], &pass, &questions[i]);
    pass_clear(&pass);
}

struct breakdown *breakdown_read(struct ledger_reader *reader, struct grouping grouping,
                                 size_t limit)
{
    struct breakdown *table;

    breakdown_read_all(reader, &(struct question){grouping, limit, .has_latency = true}, 1, &table);
    return table;
}

static sb_str name_of_period(const struct breakdown *table, enum unit unit, int64_t start_ns)
{
    if (!g_hash_table_contains(table->period_names, &start_ns))
        g_hash_table_insert(table->period_names, g_memdup2(&start_ns, sizeof start_ns),
                            period_name(table->reader->zone, unit, start_ns));
    return sb_str_of(g_hash_table_lookup(table->period_names, &start_ns));
}

sb_str breakdown_key(const struct breakdown *table, const struct cell *row, size_t place)
{
    enum dimension dimension = table->grouping.by[place].dimension;
    struct name_cache *names = table->reader->names;

    if (row->key.is_rest && dimension > BY_MONTH)
        return (sb_str){0};
    switch (dimension) {
    case BY_MODEL:
        return names_text(names, row->key.model);
    case BY_AGENT:
        return names_text(names, row->key.agent);
    case BY_RUN:
        return row->key.run;
    case BY_TOOL:
        return names_text(names, row->key.tool);
    case BY_SERVICE:
        return names_text(names, row->key.service);
    case BY_PROVIDER:
        return names_text(names, row->key.provider);
    case BY_COST_SOURCE:
        return sb_str_of(sb_cost_source_name(row->key.source));
    case BY_COST_NOTE:
        return names_text(names, row->key.note);
    case BY_LABEL:
        return labels_value(table->tally->grouper.labels, row->key.labels, place);
    default:
        return name_of_period(table, (enum unit)dimension, row->key.period);
    }
}

sb_str breakdown_time(const struct breakdown *table, const char *pattern, int64_t ts_ns)
{
    g_autofree char *text = period_format(table->reader->zone, pattern, ts_ns);

    return sb_str_of(g_string_assign(table->time_text, text)->str);
}

void breakdown_free(struct breakdown *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->rows);
    g_array_unref(table->cells);
    g_hash_table_unref(table->period_names);
    g_string_free(table->time_text, true);
    tally_free(table->tally);
    g_free(table);
}
