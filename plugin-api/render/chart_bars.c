/* A few rows as bars, with their shares of the whole. */
#include "render/charts.h"

struct bars {
    GString *out;
    sb_total whole;
    sb_total longest;
};

/* After the row's name. */
static void write_bar(const struct bars *bars, const struct cell *row, struct rounded shown,
                      const char *class)
{
    GString *out = bars->out;
    sb_total cost = row->sums[SUM_COST];

    markup_cost(g_string_append(out, "</span><b>"), row->sums, shown);
    sb_text_puts(out, "</b><small>");
    if (cost)
        markup_value(out, &(struct column){"share", .type = VALUE_SHARE},
                     share_value(cost, bars->whole));
    g_string_append_printf(out,
                           "</small><div class=bar><i class=%s style=\"width:%.2f%%\"></i></div>",
                           class, percent_of(cost, bars->longest));
    markup_doubts(g_string_append(out, "<p>"), row->sums);
    sb_text_puts(out, "</p></li>\n");
}

void chart_bars(const struct page *page, const struct breakdown *table, bool is_coloured)
{
    static const char *const classes[CHART_COLOURS + 1] = {"c0", "c1", "c2", "c3",
                                                           "c4", "c5", "c6"};
    g_autofree char *title = g_strconcat("Spend by ", table->grouping.by[0].name, NULL);
    g_autofree struct rounded *costs = rounded_rows(table);
    size_t count = MIN(table->rows->len, CHART_BARS);
    size_t omitted = table->omitted + table->rows->len - count;
    struct rounded rest_cost = costs[table->rows->len];
    struct cell rest = table->rest;

    for (size_t i = count; i < table->rows->len; i++) {
        cell_add(&rest, breakdown_row(table, i));
        rest_cost.picousd += costs[i].picousd;
    }
    struct bars bars = {page->out, rest.sums[SUM_COST], rest.sums[SUM_COST]};

    for (size_t i = 0; i < count; i++) {
        bars.whole += breakdown_row(table, i)->sums[SUM_COST];
        bars.longest = MAX(bars.longest, breakdown_row(table, i)->sums[SUM_COST]);
    }
    html_begin_section(page, title, NULL);
    sb_text_puts(page->out, "<ul class=bars>\n");
    for (size_t i = 0; i < count; i++) {
        sb_text_puts(page->out, "<li><span class=name>");
        html_row_name(page, table, breakdown_row(table, i));
        write_bar(&bars, breakdown_row(table, i), costs[i], is_coloured ? classes[i] : "plain");
    }
    if (omitted) {
        show_count(g_string_append(page->out, "<li><span class=faint>"), omitted);
        sb_text_puts(page->out, " more");
        write_bar(&bars, &rest, rest_cost, classes[CHART_COLOURS]);
    }
    sb_text_puts(page->out, "</ul></section>\n");
}
