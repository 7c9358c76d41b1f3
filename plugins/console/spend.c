/* Spend: any range, grouping and filter, with what changed and the dearest runs. */
#include "visit.h"

#include "common/clock.h"

enum {
    MOST_ROWS = 50,
    MOST_PERIOD_ROWS = 400,
    MOST_RUNS = 10,
};

enum table {
    TOTAL,
    ROWS,
    SERIES,
    RUNS,
    TABLES
};

struct spend {
    struct visit *visit;
    struct grouping grouping;
    struct by colours; /* What divides the columns, and what changes are told by. */
    struct axis axis;
    struct baseline baseline;
    struct breakdown *tables[TABLES];
};

/* The first of these that the view is not narrowed to. */
static const char *default_grouping(const struct visit *visit)
{
    if (!parameters_get(visit->parameters, "agent"))
        return "agent";
    return parameters_get(visit->parameters, "model") ? "service" : "model";
}

static const char *grouping_text(const struct visit *visit)
{
    const char *by = parameters_get(visit->parameters, "by");

    return by ? by : default_grouping(visit);
}

static bool read_grouping(const struct visit *visit, struct grouping *grouping, GError **error)
{
    g_autoptr(GError) cause = NULL;

    return grouping_parse(grouping, grouping_text(visit), &cause) ||
           visit_refuse(error, "%s", cause->message + strspn(cause->message, "-"));
}

static struct by choose_colours(const struct spend *spend)
{
    for (size_t i = 0; i < spend->grouping.count; i++) {
        enum dimension dimension = spend->grouping.by[i].dimension;

        if (dimension > BY_MONTH && dimension != BY_RUN && dimension != BY_TOOL)
            return spend->grouping.by[i];
    }
    return grouping_of(default_grouping(spend->visit)).by[0];
}

/* A range that was asked for is drawn whole, unless most of it would be empty years. */
static struct axis choose_axis(const struct ledger_reader *reader)
{
    struct span span = reader->span;

    if (span.to_ns == INT64_MAX)
        span.to_ns = MAX(clock_wall_ns(), span.from_ns + 1);
    return span.to_ns - span.from_ns <= 400 * NS_PER_DAY ? axis_over(span)
                                                         : axis_of_entries(reader);
}

static void read_tables(struct spend *spend)
{
    bool is_by_time = grouping_unit(&spend->grouping, &(enum unit){0});

    spend->colours = choose_colours(spend);
    spend->axis = choose_axis(spend->visit->reader);
    const struct question questions[TABLES] = {
        [ROWS] = {spend->grouping, is_by_time ? MOST_PERIOD_ROWS : MOST_ROWS},
        [SERIES] = chart_question(spend->axis, spend->colours),
        [RUNS] = {grouping_of("run"), MOST_RUNS},
    };
    breakdown_read_all(spend->visit->reader, questions, TABLES, spend->tables);
}

static void write_tables(const struct spend *spend)
{
    const struct page *page = &spend->visit->page;
    const struct cell *total = breakdown_row(spend->tables[TOTAL], 0);
    const char *by = grouping_text(spend->visit);
    g_autofree char *title = g_strconcat("By ", by, NULL);

    html_totals(page, total);
    changes_write(spend->visit, spend->baseline, spend->colours);
    toolbar_write_groupings(spend->visit, by);
    if (!visit_spans_one(spend->visit, UNIT_HOUR))
        chart_over_time(page, "Spend over time", spend->axis, spend->tables[SERIES]);
    visit_write_notes(spend->visit, total, spend->grouping);
    html_breakdown(page, title, spend->tables[ROWS], total);
    if (!g_str_equal(by, "run"))
        html_breakdown(page, "Dearest runs", spend->tables[RUNS], NULL);
}

static bool write_spend(struct visit *visit, struct db *db, GError **error)
{
    struct spend spend = {visit};

    if (!read_grouping(visit, &spend.grouping, error) || !visit_begin_range(visit, db, error) ||
        !changes_find_baseline(visit, &spend.baseline, error))
        return false;
    read_tables(&spend);
    toolbar_write(visit);
    if (spend.tables[TOTAL]->rows->len > 0) {
        write_tables(&spend);
    } else {
        visit_write_nothing(visit, spend.grouping);
    }
    for (size_t i = 0; i < TABLES; i++)
        breakdown_free(spend.tables[i]);
    return true;
}

static bool write_csv(struct visit *visit, struct db *db, GError **error)
{
    struct grouping grouping = {0};

    if (!read_grouping(visit, &grouping, error) || !visit_begin_range(visit, db, error))
        return false;
    struct span earlier = changes_asked_for(visit);

    if (earlier.from_ns < earlier.to_ns && !grouping_unit(&grouping, &(enum unit){0}))
        return csv_write_changes(visit, grouping, earlier, error);
    return csv_write_grouped(visit, grouping, error);
}

const struct view view_spend = {"spend", "Spend", write_spend, write_csv, true};
