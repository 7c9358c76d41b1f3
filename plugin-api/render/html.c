/* The frame of a page, and the report as one that needs nothing else: no script, font or image. */
#include "render/html.h"

#include "common/clock.h"
#include "render/charts.h"

void html_begin_head(GString *out, const char *title)
{
    sb_text_puts(out, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                      "<title>");
    markup_text(out, title);
    sb_text_puts(out, "</title>\n");
}

void html_notes(const struct page *page, const GPtrArray *notes)
{
    if (notes->len == 0)
        return;
    sb_text_puts(page->out, "<div class=note>");
    for (guint i = 0; i < notes->len; i++)
        markup_sentence(g_string_append(page->out, "<p>"), notes->pdata[i]);
    sb_text_puts(page->out, "</div>\n");
}

void html_empty(const struct page *page, const char *title, const char *sentence)
{
    markup_text(g_string_append(page->out, "<section class=empty><h2>"), title);
    markup_sentence(g_string_append(page->out, "</h2><p>"), sentence);
    sb_text_puts(page->out, "</p></section>\n");
}

void html_begin_section(const struct page *page, const char *title, const char *remark)
{
    markup_text(g_string_append(page->out, "<section><h2>"), title);
    if (remark)
        markup_text(g_string_append(page->out, " <small>"), remark);
    sb_text_puts(page->out, remark ? "</small></h2>" : "</h2>");
}

void html_footer(const struct page *page)
{
    sb_text_puts(page->out, "<footer><p>US dollars, rounded. ≈ is partly guessed, and ≥ leaves out "
                            "calls or runs that it cannot count. Made by signalbus on ");
    markup_time(page->out, page->zone, "%F %H:%M", clock_wall_ns());
    sb_text_puts(page->out, ".</p><label><input type=checkbox id=full> Show in full: every digit, "
                            "and whole names</label></footer>\n");
}

static void write_head(GString *out, const char *heading, const char *span)
{
    g_autofree char *title = g_strconcat(heading, ", ", span, NULL);

    html_begin_head(out, title);
    g_string_append_printf(out,
                           "<meta http-equiv=Content-Security-Policy"
                           " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                           "<style>\n%s</style>\n<header><h1>%s</h1><p>",
                           report_css, heading);
    markup_text(out, span);
    sb_text_puts(out, "</p></header>\n<main>\n");
}

/* The page's own table of that grouping if it has one, so that a row is rounded alike in both. */
static const struct breakdown *table_like(const struct report *report, const struct breakdown *bars)
{
    for (guint i = 0; i < report->chapters->len; i++) {
        const struct chapter *chapter = report_chapter(report, i);
        const struct grouping *grouping = &chapter->table->grouping;

        if (!chapter->comparison && grouping->count == 1 &&
            grouping->by[0].dimension == bars->grouping.by[0].dimension)
            return chapter->table;
    }
    return bars;
}

static void write_charts(const struct page *page, const struct report *report)
{
    struct axis axis = axis_of_entries(report->reader);
    /* The totals of runs that sent no calls have no model. */
    bool is_by_model = report->total->sums[SUM_STATED_COST] == 0;
    struct breakdown *tables[3];
    const struct question questions[] = {
        chart_question(axis, grouping_of(is_by_model ? "model" : "agent").by[0]),
        {grouping_of("model"), CHART_BARS},
        {grouping_of("agent"), CHART_BARS},
    };

    breakdown_read_all(report->reader, questions, G_N_ELEMENTS(questions), tables);
    chart_over_time(page, "Spend over time", axis, tables[0]);
    sb_text_puts(page->out, "<div class=pair>");
    chart_bars(page, table_like(report, tables[1]), is_by_model);
    chart_bars(page, table_like(report, tables[2]), false);
    sb_text_puts(page->out, "</div>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        breakdown_free(tables[i]);
}

static void write_chapter(const struct page *page, const struct report *report,
                          const struct chapter *chapter)
{
    if (!chapter->comparison) {
        html_breakdown(page, chapter->title, chapter->table,
                       report->is_overview ? NULL : report->total);
        return;
    }
    g_autofree char *earlier = report_describe_earlier(report);
    g_autofree char *remark = g_strconcat("against ", earlier, NULL);

    html_begin_section(page, chapter->title, remark);
    sb_text_puts(page->out, "<p class=verdict>");
    html_change_in_words(page, chapter->comparison, "in the period before");
    sb_text_puts(page->out, "</p>");
    html_changes(page, chapter->comparison, "Before");
    sb_text_puts(page->out, "</section>\n");
}

static void write_spend(const struct page *page, const struct report *report)
{
    if (report->is_empty)
        html_empty(page, "Nothing to report", "No calls or runs were recorded in this time.");
    else
        html_totals(page, report->total);
    html_notes(page, report->notes);
    if (cell_spend(report->total) > 0 || report->total->sums[SUM_UNPRICED])
        write_charts(page, report);
    for (guint i = 0; i < report->chapters->len; i++)
        write_chapter(page, report, report_chapter(report, i));
    for (guint i = 0; i < report->listings->len; i++)
        html_listing(page, report->listings->pdata[i]);
}

void report_write_html(struct report *report, GString *out)
{
    g_autofree char *span = report_describe_span(report);
    struct page page = {out, report->reader->zone, .report = report};

    write_head(out, report->timeline ? "A run" : "Agent spend", span);
    if (report->timeline) {
        html_run(&page, report->timeline);
        html_notes(&page, report->notes);
    } else {
        write_spend(&page, report);
    }
    sb_text_puts(out, "</main>\n");
    html_footer(&page);
    sb_text_puts(out, "</html>\n");
}
