#include "render/report.h"

#include "ledger/schema.h"
#include "render/notes.h"
#include "render/show.h"
#include "render/steps.h"

enum {
    OVERVIEW_ROWS = 20,
    OVERVIEW_RUNS = 10,
    OVERVIEW_PERIODS = 35,
    RUNS_FOR_PEOPLE = 50,
    MOST_QUESTIONS = 8,
    DRAIN_BYTES = 64 << 10,
};

void report_drain(const struct report *report, GString *out)
{
    if (!report->sink || out->len < DRAIN_BYTES)
        return;
    fwrite(out->str, 1, out->len, report->sink);
    g_string_truncate(out, 0);
}

enum unit report_unit(const struct report *report, enum unit finest, int64_t most)
{
    static const int64_t lengths_ns[] = {NS_PER_DAY / 24, NS_PER_DAY, 7 * NS_PER_DAY};
    int64_t from_ns = MAX(report->seen.from_ns, ledger_first_time(report->reader));
    enum unit unit = finest;

    while (unit < UNIT_MONTH && (report->seen.to_ns - from_ns) / lengths_ns[unit] >= most)
        unit++;
    return unit;
}

static char *describe_time(const struct report *report)
{
    struct span asked = report->reader->span;
    GTimeZone *zone = report->reader->zone;
    bool has_start = asked.from_ns > 0;
    bool has_end = asked.to_ns < INT64_MAX;
    g_autofree char *from =
        period_format(zone, "%F %H:%M", has_start ? asked.from_ns : report->seen.from_ns);
    g_autofree char *to =
        period_format(zone, "%F %H:%M", (has_end ? asked.to_ns : report->seen.to_ns) - 1);
    const char *name = g_time_zone_get_identifier(zone);

    if (!report->is_empty || (has_start && has_end))
        return g_strdup_printf("%s to %s, %s", from, to, name);
    if (has_start || has_end)
        return g_strdup_printf("%s %s, %s", has_start ? "Since" : "Until", has_start ? from : to,
                               name);
    return g_strdup("All time");
}

char *report_describe_span(const struct report *report)
{
    g_autofree char *time = describe_time(report);
    GString *text = g_string_new(time);

    if (report->where)
        sb_text_escape(g_string_append(text, ", where "), sb_str_of(report->where), SB_ESCAPE_LINE);
    return g_string_free(text, false);
}

char *report_describe_earlier(const struct report *report)
{
    struct span span = report->change->earlier;
    g_autofree char *from = period_format(report->reader->zone, "%F %H:%M", MAX(span.from_ns, 0));
    g_autofree char *to = period_format(report->reader->zone, "%F %H:%M", span.to_ns - 1);

    return g_strdup_printf("%s to %s", from, to);
}

/* What is asked in one pass: the total, the reasons for doubt, and then some chapters. */
enum {
    ASK_TOTAL,
    ASK_NOTES,
    ASK_CHAPTERS
};

struct plan {
    struct report *report;
    const struct report_query *query;
    struct question questions[MOST_QUESTIONS];
    size_t count;
};

static char *title_of(const char *start, const struct grouping *grouping)
{
    GString *text = g_string_new(start);

    for (size_t i = 0; i < grouping->count; i++) {
        sb_text_puts(text, i == 0 ? " " : i + 1 == grouping->count ? " and " : ", ");
        sb_text_puts(text, grouping->by[i].name);
    }
    return g_string_free(text, false);
}

/* `title` may be NULL. */
static void plan_chapter(struct plan *plan, const char *name, const char *title,
                         struct question question)
{
    struct chapter chapter = {name, title ? g_strdup(title) : title_of("By", &question.grouping)};

    question.has_latency = true;
    plan->questions[plan->count++] = question;
    g_array_append_val(plan->report->chapters, chapter);
}

/* 0 for none. */
static size_t overview_limit(const struct report_query *query)
{
    if (query->top)
        return query->top;
    return query->is_for_people ? OVERVIEW_ROWS : 0;
}

static size_t table_limit(const struct report_query *query)
{
    bool limits_runs = query->is_for_people && grouping_has(&query->grouping, BY_RUN);

    return !query->top && limits_runs ? RUNS_FOR_PEOPLE : query->top;
}

static void plan_dearest_runs(struct plan *plan)
{
    size_t limit = plan->query->top ? plan->query->top : OVERVIEW_RUNS;

    plan_chapter(plan, "dearest_runs", "Dearest runs",
                 (struct question){grouping_of("run"), limit});
}

static void plan_overview(struct plan *plan)
{
    size_t limit = overview_limit(plan->query);
    enum unit unit = report_unit(plan->report, UNIT_DAY, OVERVIEW_PERIODS);

    plan_chapter(plan, "models", NULL, (struct question){grouping_of("model"), limit});
    plan_chapter(plan, "agents", NULL, (struct question){grouping_of("agent"), limit});
    plan_chapter(plan, "tools", NULL, (struct question){grouping_of("tool"), limit});
    plan_dearest_runs(plan);
    plan_chapter(plan, "periods", NULL, (struct question){grouping_of(unit_name(unit))});
}

static void read_plan(struct plan *plan)
{
    static const struct cell nothing;
    struct report *report = plan->report;
    struct breakdown *tables[MOST_QUESTIONS];
    size_t first_chapter = report->chapters->len - (plan->count - ASK_CHAPTERS);

    plan->questions[ASK_TOTAL] = (struct question){.has_latency = true};
    plan->questions[ASK_NOTES] = question_of_notes(overview_limit(plan->query));
    breakdown_read_all(report->reader, plan->questions, plan->count, tables);
    report->overall = tables[ASK_TOTAL];
    report->is_empty = report->overall->rows->len == 0;
    report->total = report->is_empty ? &nothing : breakdown_row(report->overall, 0);
    g_ptr_array_add(report->listings, listing_of_notes(tables[ASK_NOTES]));
    breakdown_free(tables[ASK_NOTES]);
    for (size_t i = ASK_CHAPTERS; i < plan->count; i++)
        report_chapter(report, first_chapter + i - ASK_CHAPTERS)->table = tables[i];
}

/* They sort last among models, so the limit on that table would hide them first. */
static void add_unpriced(struct report *report, const struct report_query *query)
{
    struct question question = {grouping_of("model"),
                                query->is_for_people ? overview_limit(query) : 0,
                                .has_latency = true, .only_unpriced = true};
    struct chapter chapter = {"unpriced_models", g_strdup("Models with unpriced calls")};

    if (report->total->sums[SUM_UNPRICED])
        breakdown_read_all(report->reader, &question, 1, &chapter.table);
    else
        chapter.table = breakdown_new(report->reader, &question);
    g_array_append_val(report->chapters, chapter);
}

static void add_comparison(struct report *report, const char *name, struct grouping grouping,
                           size_t limit)
{
    struct comparison *comparison =
        comparison_read(report->reader, report->change->earlier, grouping, limit);
    struct chapter chapter = {name, title_of("Change by", &grouping), comparison->table,
                              comparison};

    g_array_append_val(report->chapters, chapter);
}

static void plan_comparisons(struct plan *plan)
{
    struct report *report = plan->report;
    struct span earlier = comparison_span_before(report->reader->zone, report->reader->span);

    report->change = comparison_read(report->reader, earlier, (struct grouping){0}, 0);
    if (!report->is_overview) {
        add_comparison(report, "rows", plan->query->grouping, table_limit(plan->query));
        return;
    }
    add_comparison(report, "agents", grouping_of("agent"), overview_limit(plan->query));
    add_comparison(report, "models", grouping_of("model"), overview_limit(plan->query));
    plan_dearest_runs(plan);
}

static void read_tables(struct report *report, const struct report_query *query)
{
    struct plan plan = {report, query, .count = ASK_CHAPTERS};

    if (query->compares)
        plan_comparisons(&plan);
    else if (report->is_overview)
        plan_overview(&plan);
    else
        plan_chapter(&plan, "rows", NULL, (struct question){query->grouping, table_limit(query)});
    read_plan(&plan);
    if (report->is_overview && !query->compares)
        add_unpriced(report, query);
}

static void read_run(struct report *report, const struct report_query *query)
{
    struct timeline *run =
        timeline_read(report->reader, sb_str_of(query->run), sb_str_of(query->service), query->top);

    report->timeline = run;
    report->steps = listing_of_steps(run, report->reader->zone);
    report->total = &run->total;
    report->is_empty = run->steps->len == 0;
    report->seen = (struct span){run->started_ns, run->last_ns + 1};
}

void report_read(struct report *report, struct ledger_reader *reader,
                 const struct report_query *query)
{
    *report = (struct report){
        .reader = reader,
        .sink = query->sink,
        .is_overview = query->grouping.count == 0 && !query->run,
        .seen = ledger_extent(reader),
        .chapters = g_array_new(false, false, sizeof(struct chapter)),
        .listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .where = query->where,
    };
    if (query->ledger_prices)
        ledger_use_prices(reader, query->ledger_prices);
    if (query->run)
        read_run(report, query);
    else
        read_tables(report, query);
    if (query->recomputed)
        g_ptr_array_add(report->listings, listing_of_changes(query->recomputed));
    notes_add(report, query);
}

void report_clear(struct report *report)
{
    for (guint i = 0; i < report->chapters->len; i++) {
        struct chapter *chapter = report_chapter(report, i);

        g_free(chapter->title);
        if (chapter->comparison)
            comparison_free(chapter->comparison);
        else
            breakdown_free(chapter->table);
    }
    g_array_unref(report->chapters);
    g_ptr_array_unref(report->listings);
    g_ptr_array_unref(report->notes);
    breakdown_free(report->overall);
    comparison_free(report->change);
    g_clear_pointer(&report->steps, listing_free);
    timeline_free(report->timeline);
}
