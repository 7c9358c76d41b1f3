/* What changed between two spans. */
#include "render/changes.h"
#include "render/html.h"

/* A change, with its two costs as they are printed. */
struct line {
    const struct change *change;
    struct rounded now;
    struct rounded before;
};

/* The same for both sides, or their difference would show digits that one of them lacks. */
static int decimals_of(const struct comparison *comparison)
{
    const struct change *total = &comparison->total;

    return decimals_brief(MAX(total->now.sums[SUM_COST], total->before.sums[SUM_COST]));
}

static struct line total_line(const struct comparison *comparison)
{
    struct line line = {&comparison->total,
                        {comparison->total.now.sums[SUM_COST]},
                        {comparison->total.before.sums[SUM_COST]}};

    rounded_together_to(&line.now, 1, decimals_of(comparison));
    rounded_together_to(&line.before, 1, decimals_of(comparison));
    return line;
}

/* The rows and then the rest, rounded so that each column adds up. Free it. */
static struct line *lines_of(const struct comparison *comparison)
{
    size_t count = comparison->rows->len + 1;
    struct line *lines = g_new(struct line, count);
    g_autofree struct rounded *now = g_new(struct rounded, count);
    g_autofree struct rounded *before = g_new(struct rounded, count);

    for (size_t i = 0; i < count; i++) {
        lines[i].change = i + 1 < count ? comparison_row(comparison, i) : &comparison->rest;
        now[i].picousd = lines[i].change->now.sums[SUM_COST];
        before[i].picousd = lines[i].change->before.sums[SUM_COST];
    }
    rounded_together_to(now, count, decimals_of(comparison));
    rounded_together_to(before, count, decimals_of(comparison));
    for (size_t i = 0; i < count; i++) {
        lines[i].now = now[i];
        lines[i].before = before[i];
    }
    return lines;
}

/* The difference of the printed costs, so that a row adds up too. */
static void write_change(GString *out, struct line line, bool has_sign)
{
    struct value value = change_value(line.change);
    sb_total now = line.now.picousd + line.change->now.sums[SUM_STATED_COST];
    sb_total before = line.before.picousd + line.change->before.sums[SUM_STATED_COST];
    struct rounded shown = {MAX(now, before) - MIN(now, before), line.now.decimals};

    if (value.is_null) {
        sb_text_puts(out, "<span class=unknown>unknown</span>");
        return;
    }
    sb_text_puts(out, value.is_guessed ? "<span class=cost><span class=unknown>≈</span>"
                                       : "<span class=cost>");
    if (has_sign && value.amount)
        sb_text_puts(out, value.is_negative ? "−" : "+");
    markup_money(out, value.amount, shown);
    sb_text_puts(out, "</span>");
}

void html_change_in_words(const struct page *page, const struct comparison *comparison,
                          const char *basis)
{
    __int128 total = change_in_spend(&comparison->total);
    g_autofree struct line *lines = lines_of(comparison);
    GString *out = page->out;

    if (total == 0 &&
        (comparison->total.now.sums[SUM_UNPRICED] || comparison->total.before.sums[SUM_UNPRICED])) {
        sb_text_puts(out, "The change is not known, since calls are unpriced.");
        return;
    }
    if (total == 0) {
        g_string_append_printf(out, "The recorded spend is the same as %s.", basis);
        return;
    }
    write_change(g_string_append(out, "Spend is <b>"), total_line(comparison), false);
    g_string_append_printf(out, " %s</b> than %s.", total > 0 ? "higher" : "lower", basis);
    if (comparison->rows->len == 0)
        return;
    g_string_append_printf(out, " The largest %s is in ", total > 0 ? "rise" : "fall");
    html_row_name(page, comparison->table, &lines[0].change->now);
    write_change(g_string_append(out, ", at <b>"), lines[0], true);
    sb_text_puts(out, "</b>.");
}

/* After the row's name. `longest` is the change that fills half the bar, or 0 for no bar. */
static void write_measures(const struct page *page, struct line line, const char *earlier_heading,
                           sb_total longest)
{
    const struct change *change = line.change;
    GString *out = page->out;

    write_change(g_string_append(out, "<td class=amount>"), line, true);
    sb_text_puts(out, "<td class=graph>");
    if (longest)
        g_string_append_printf(out,
                               "<div class=swing><i class=%s style=\"width:%.2f%%\"></i></div>",
                               change_in_spend(change) < 0 ? "fall" : "rise",
                               percent_of(change_value(change).amount, longest) / 2);
    html_cell(page, "Cost", false);
    markup_cost(out, change->now.sums, line.now);
    markup_doubts(out, change->now.sums);
    html_cell(page, earlier_heading, false);
    markup_cost(out, change->before.sums, line.before);
    markup_doubts(out, change->before.sums);
    html_cell(page, "Calls", false);
    show_count(out, change->now.sums[SUM_CALLS]);
    show_count(g_string_append(out, " <span class=faint>from "), change->before.sums[SUM_CALLS]);
    sb_text_puts(out, "</span>\n");
}

void html_changes(const struct page *page, const struct comparison *comparison,
                  const char *earlier_heading)
{
    const struct grouping *grouping = &comparison->table->grouping;
    g_autofree char *name =
        g_strconcat("<", grouping->count == 1 ? grouping->by[0].name : "name", NULL);
    g_autofree struct line *lines = lines_of(comparison);
    sb_total longest = 0;

    for (size_t i = 0; i < comparison->rows->len; i++)
        longest = MAX(longest, change_value(comparison_row(comparison, i)).amount);
    html_begin_table(page,
                     (const char *[]){name, "Change", "<", "Cost", earlier_heading, "Calls", NULL});
    for (size_t i = 0; i < comparison->rows->len; i++) {
        sb_text_puts(page->out, "<tr><td class=name>");
        html_row_name(page, comparison->table, &comparison_row(comparison, i)->now);
        write_measures(page, lines[i], earlier_heading, longest);
    }
    if (comparison->omitted) {
        show_count(g_string_append(page->out, "<tr class=faint><td class=name>"),
                   comparison->omitted);
        sb_text_puts(page->out, " more");
        write_measures(page, lines[comparison->rows->len], earlier_heading, 0);
    }
    sb_text_puts(page->out, "<tfoot><tr><td class=name>Total");
    write_measures(page, total_line(comparison), earlier_heading, 0);
    html_end_table(page, 0);
}
