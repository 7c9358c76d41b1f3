/* Spend: any range, grouping and filter, with what changed and the dearest runs. */
#include "visit.h"

#include "common/clock.h"
#include "render/notes.h"

enum {
    MOST_ROWS = 50,
    MOST_PERIOD_ROWS = 400,
    MOST_RUNS = 10,
    MOST_CHANGES = 6,
    USUAL_DAYS = 7,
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

/* The dearest run of the agent that explains most of a rise, if it is among the dearest of all. */
static void write_suspect(const struct spend *spend, const struct comparison *comparison)
{
    const struct breakdown *runs = spend->tables[RUNS];
    const struct page *page = &spend->visit->page;

    if (spend->colours.dimension != BY_AGENT || change_in_spend(&comparison->total) <= 0)
        return;
    for (size_t i = 0; i < runs->rows->len; i++) {
        const struct cell *run = breakdown_row(runs, i);

        if (run->key.run.len == 0 || run->run.agent != comparison_row(comparison, 0)->now.key.agent)
            continue;
        sb_text_puts(page->out, "<br>Its dearest run is <b class=suspect>");
        html_row_name(page, runs, run);
        markup_cost(g_string_append(page->out, "</b>, at "), run->sums,
                    rounded_alone(run->sums[SUM_COST]));
        sb_text_puts(page->out, ".");
        return;
    }
}

static void write_comparison(const struct spend *spend, struct span earlier, unsigned periods,
                             bool is_usual)
{
    const struct page *page = &spend->visit->page;
    struct comparison *comparison =
        comparison_read(spend->visit->reader, earlier, periods,
                        (struct grouping){{spend->colours}, 1}, MOST_CHANGES);
    g_autofree char *from = period_format(page->zone, "%F %H:%M", earlier.from_ns);
    g_autofree char *to = period_format(page->zone, "%F %H:%M", earlier.to_ns);
    bool is_unfinished = is_usual && spend->visit->reader->span.to_ns > clock_wall_ns();
    g_autofree char *remark = is_usual
                                  ? g_strdup_printf("%sagainst the mean of the %u day%s before",
                                                    is_unfinished ? "so far today, " : "", periods,
                                                    periods == 1 ? "" : "s")
                                  : g_strdup_printf("against %s to %s", from, to);

    html_begin_section(page, "What changed", remark);
    sb_text_puts(page->out, "<p class=verdict>");
    html_change_in_words(page, comparison, is_usual ? "usual" : "in the period before");
    if (comparison->rows->len)
        write_suspect(spend, comparison);
    sb_text_puts(page->out, "</p>");
    html_changes(page, comparison, is_usual ? "Usual" : "Before");
    if (period_at(page->zone, UNIT_DAY, ledger_next_time(spend->visit->reader, 0)).from_ns >
        earlier.from_ns)
        sb_text_puts(
            page->out,
            "<p class=note>The ledger does not reach back over all of the period before.</p>");
    sb_text_puts(page->out, "</section>\n");
    comparison_free(comparison);
}

/* Days before the ledger's first do not lower the mean. */
static void write_against_usual(const struct spend *spend)
{
    const struct ledger_reader *reader = spend->visit->reader;
    int64_t day_ns = reader->span.from_ns;
    int64_t first_ns = ledger_next_time(reader, 0);
    struct span earlier = {day_ns, day_ns};
    unsigned days = 0;

    for (; days < USUAL_DAYS && earlier.from_ns > first_ns; days++)
        earlier.from_ns = period_at(reader->zone, UNIT_DAY, earlier.from_ns - 1).from_ns;
    if (days > 0)
        write_comparison(spend, earlier, days, true);
}

static bool is_one(const struct ledger_reader *reader, enum unit unit)
{
    struct span period = period_at(reader->zone, unit, reader->span.from_ns);

    return period.from_ns == reader->span.from_ns && period.to_ns == reader->span.to_ns;
}

static void write_changes(const struct spend *spend)
{
    const struct ledger_reader *reader = spend->visit->reader;
    /* A month so far stands beside as much of the last. */
    struct span past = {reader->span.from_ns, MIN(reader->span.to_ns, clock_wall_ns())};

    if (parameters_get(spend->visit->parameters, "compare") && past.from_ns > 0 &&
        past.from_ns < past.to_ns)
        write_comparison(spend, comparison_span_before(reader->zone, past), 1, false);
    else if (is_one(reader, UNIT_DAY))
        write_against_usual(spend);
}

static void write_notes(const struct spend *spend, const struct cell *total)
{
    const struct visit *visit = spend->visit;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct report report = {.reader = visit->reader, .total = total, .notes = notes};

    notes_add(&report, &(struct report_query){.grouping = spend->grouping});
    html_notes(&visit->page, notes);
}

static void write_tables(const struct spend *spend)
{
    const struct page *page = &spend->visit->page;
    const struct cell *total = breakdown_row(spend->tables[TOTAL], 0);
    const char *by = grouping_text(spend->visit);
    g_autofree char *title = g_strconcat("By ", by, NULL);

    html_totals(page, total);
    write_changes(spend);
    toolbar_write_groupings(spend->visit, by);
    if (!is_one(spend->visit->reader, UNIT_HOUR))
        chart_over_time(page, "Spend over time", spend->axis, spend->tables[SERIES]);
    write_notes(spend, total);
    html_breakdown(page, title, spend->tables[ROWS], total);
    if (!g_str_equal(by, "run"))
        html_breakdown(page, "Dearest runs", spend->tables[RUNS], NULL);
}

static bool write_spend(struct visit *visit, struct db *db, GError **error)
{
    struct spend spend = {visit};

    if (!read_grouping(visit, &spend.grouping, error) || !visit_begin_range(visit, db, error))
        return false;
    read_tables(&spend);
    toolbar_write(visit);
    if (spend.tables[TOTAL]->rows->len > 0) {
        write_tables(&spend);
    } else {
        html_empty(&visit->page, "Nothing here", "No calls or runs fit this range and filter.");
        write_notes(&spend, &(struct cell){0});
    }
    for (size_t i = 0; i < TABLES; i++)
        breakdown_free(spend.tables[i]);
    return true;
}

static bool write_csv(struct visit *visit, struct db *db, GError **error)
{
    struct grouping grouping = {0};

    return read_grouping(visit, &grouping, error) && visit_begin_range(visit, db, error) &&
           csv_write_grouped(visit, grouping, error);
}

const struct view view_spend = {"spend", "Spend", write_spend, write_csv, true};
