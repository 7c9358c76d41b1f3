/* The row of large figures at the top of a page. */
#include "render/html.h"

void html_begin_figures(const struct page *page, const char *lead_title)
{
    g_string_append_printf(page->out, "<dl class=figures><div class=lead><dt>%s<dd>", lead_title);
}

void html_next_figure(const struct page *page, const char *title)
{
    g_string_append_printf(page->out, "</div>\n<div><dt>%s<dd>", title);
}

void html_detail(const struct page *page, const char *words)
{
    g_string_append_printf(page->out, "<dd>%s", words);
}

void html_count_detail(const struct page *page, const char *words, sb_total count)
{
    html_detail(page, words);
    show_count(page->out, count);
}

void html_end_figures(const struct page *page)
{
    sb_text_puts(page->out, "</div></dl>\n");
}

static void write_measure(GString *out, const struct cell *total, const char *name,
                          enum value_type type)
{
    markup_value(out, &(struct column){name, .type = type}, column_named(name, total));
}

/* 1.23B, where every digit would not fit. */
static void write_rough_count(GString *out, sb_total count)
{
    static const char *const units[] = {"M", "B", "T"};
    double amount = (double)count / 1e6;
    size_t unit = 0;

    if (count < 1000000) {
        show_count(out, count);
        return;
    }
    for (; amount >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1000;
    g_string_append_printf(out, "<span class=brief>%.3g%s</span><span class=full>", amount,
                           units[unit]);
    show_count(out, count);
    sb_text_puts(out, "</span>");
}

void html_totals(const struct page *page, const struct cell *total)
{
    const sb_total *sums = total->sums;
    GString *out = page->out;

    html_begin_figures(page, "Spend");
    markup_cost(out, sums, rounded_alone(sums[SUM_COST]));
    html_detail(page, "");
    markup_doubts(out, sums);
    html_count_detail(page, "Runs completed: ", sums[SUM_RUNS]);
    html_next_figure(page, "Model calls");
    show_count(out, sums[SUM_CALLS]);
    html_count_detail(page, "Failed calls: ", sums[SUM_FAILED_CALLS]);
    html_next_figure(page, "Tokens");
    write_rough_count(out, sums[SUM_TOKENS]);
    html_detail(page, "Cached input: ");
    write_measure(out, total, "cache_share", VALUE_SHARE);
    if (!column_named("p95_ms", total).is_null) {
        html_next_figure(page, "Latency, p95");
        write_measure(out, total, "p95_ms", VALUE_DURATION);
        html_detail(page, "Median: ");
        write_measure(out, total, "p50_ms", VALUE_DURATION);
    }
    html_next_figure(page, "Tool failures");
    write_measure(out, total, "tool_failure_rate", VALUE_SHARE);
    html_count_detail(page, "Tool calls: ", sums[SUM_TOOL_CALLS]);
    html_end_figures(page);
}
