/* Now: what is spending, and whether anything is wrong. */
#include "visit.h"

#include "common/clock.h"

enum {
    RECENT_MINUTES = 10, /* For the rate; and a run that is silent for longer is not running. */
    MOST_RUNNING = 8,
};

#define RECENT_NS ((int64_t)RECENT_MINUTES * 60 * NS_PER_SECOND)
#define HOUR_NS (NS_PER_DAY / 24)

struct now {
    struct cell recent;
    struct cell today;
    size_t running;
    uint64_t firing;
    /* Sections, which are read in another order than they are shown. */
    GString *alerts;
    GString *runs;
    GString *chart;
};

static void write_running_run(const struct page *page, const struct breakdown *table,
                              const struct cell *row, struct rounded cost)
{
    GString *out = page->out;

    sb_text_puts(out, "<tr><td class=name>");
    html_row_name(page, table, row);
    markup_cost(g_string_append(out, "<td class=amount>"), row->sums, cost);
    markup_doubts(out, row->sums);
    html_cell(page, "<Agent", false);
    markup_name(out, names_text(table->reader->names, row->run.agent), "agent");
    html_cell(page, "Calls", false);
    show_count(out, row->sums[SUM_CALLS]);
    html_cell(page, "Failures", !row->sums[SUM_TOOL_FAILURES] && !row->sums[SUM_FAILED_CALLS]);
    show_count(out, row->sums[SUM_TOOL_FAILURES] + row->sums[SUM_FAILED_CALLS]);
    html_cell(page, "Last seen", false);
    markup_elapsed(out, clock_wall_ns() - row->run.last_ns);
    sb_text_puts(out, " ago\n");
}

static void read_running(struct visit *visit, struct now *now)
{
    struct page page = visit->page;
    struct breakdown *table;

    breakdown_read_all(visit->reader,
                       &(struct question){grouping_of("run"), MOST_RUNNING, .only_open = true}, 1,
                       &table);
    page.out = now->runs;
    now->running = table->rows->len + table->omitted;
    html_begin_section(&page, "Running agents", "with what they did in the last 10 minutes");
    if (now->running) {
        g_autofree struct rounded *costs = rounded_rows(table);

        html_begin_table(&page, (const char *[]){"<Run", "Cost", "<Agent", "Calls", "Failures",
                                                 "Last seen", NULL});
        for (size_t i = 0; i < table->rows->len; i++)
            write_running_run(&page, table, breakdown_row(table, i), costs[i]);
        html_end_table(&page, table->omitted);
    } else {
        sb_text_puts(page.out, "<p class=faint>None.</p>");
    }
    sb_text_puts(page.out, "</section>\n");
    breakdown_free(table);
}

static void read_chart(struct visit *visit, struct now *now)
{
    struct axis axis = {{visit->reader->span.from_ns, clock_wall_ns()}, UNIT_HOUR};
    struct question question = chart_question(axis, grouping_of("agent").by[0]);
    struct page page = visit->page;
    struct breakdown *series;

    page.out = now->chart;
    breakdown_read_all(visit->reader, &question, 1, &series);
    chart_over_time(&page, "The last 24 hours", axis, series);
    breakdown_free(series);
}

static bool read_all(struct visit *visit, struct db *db, struct now *now, GError **error)
{
    int64_t now_ns = clock_wall_ns();
    struct span hour = period_at(visit->page.zone, UNIT_HOUR, now_ns);

    /* A producer's clock may be a little ahead. */
    visit_begin_reading(visit, db, (struct span){now_ns - RECENT_NS, now_ns + RECENT_NS});
    now->recent = visit_read_total(visit);
    read_running(visit, now);
    if (!visit_read_other(visit, period_at(visit->page.zone, UNIT_DAY, now_ns), error))
        return false;
    now->today = visit_read_total(visit);
    if (!visit_read_other(visit, (struct span){hour.to_ns - NS_PER_DAY, hour.to_ns}, error))
        return false;
    read_chart(visit, now);
    now->firing = health_write_alerts(visit, now->alerts);
    return true;
}

static void write_figures(const struct visit *visit, const struct now *now)
{
    const struct page *page = &visit->page;
    g_autofree char *today = visit_days_ago(visit, 0);
    char *address = address_of("spend", NULL, CHANGES("since", today, "until", today));
    struct cell hourly = now->recent;
    GString *out = page->out;

    hourly.sums[SUM_COST] *= HOUR_NS / RECENT_NS;
    html_begin_figures(page, "Rate of spend");
    markup_cost(out, hourly.sums, rounded_alone(hourly.sums[SUM_COST]));
    sb_text_puts(out, " <small>an hour</small>");
    html_detail(page, "Last 10 minutes: ");
    markup_cost_and_doubts(out, now->recent.sums);
    html_next_figure(page, "Today");
    markup_begin_link(out, address);
    markup_cost(out, now->today.sums, rounded_alone(now->today.sums[SUM_COST]));
    markup_end_link(out, address);
    html_count_detail(page, "Calls: ", now->today.sums[SUM_CALLS]);
    markup_doubts(out, now->today.sums);
    html_next_figure(page, "Running");
    show_count(out, now->running);
    html_next_figure(page, "Alerts firing");
    show_count(out, now->firing);
    html_end_figures(page);
}

static bool write_now(struct visit *visit, struct db *db, GError **error)
{
    g_autoptr(GString) alerts = g_string_new(NULL);
    g_autoptr(GString) runs = g_string_new(NULL);
    g_autoptr(GString) chart = g_string_new(NULL);
    struct now now = {.alerts = alerts, .runs = runs, .chart = chart};
    GString *out = visit->page.out;

    if (!read_all(visit, db, &now, error))
        return false;
    visit->is_live = true;
    sb_text_puts(out, "<div class=heading><h1>Now</h1><p class=live>");
    markup_time(out, visit->page.zone, "%a %b %-d, %T %Z", clock_wall_ns());
    sb_text_puts(out, "</p></div>\n");
    write_figures(visit, &now);
    g_string_append_printf(out, "%s%s%s<div class=pair>", alerts->str, runs->str, chart->str);
    if (!budgets_write(visit, error))
        return false;
    health_write_plugins(visit);
    sb_text_puts(out, "</div>\n");
    return true;
}

const struct view view_now = {"now", "Now", write_now};
