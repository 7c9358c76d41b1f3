#include "render/charts.h"

enum {
    MOST_TIME_LABELS = 8,
    GRID_LINES = 4,
    NAME_PLACE = 1, /* In the grouping of a series. */
};

/* One colour, over all periods. */
struct series {
    sb_str name;
    sb_total cost;
};

/* One column. */
struct stack {
    struct span period;
    struct cell parts[CHART_COLOURS + 1];
    struct cell whole;
    bool is_partial;
};

struct chart {
    const struct page *page;
    struct axis axis;
    const struct breakdown *table;
    struct series series[CHART_COLOURS + 1]; /* The last is for the rest. */
    size_t series_count;
    GArray *stacks;
    struct cell outside; /* What is dated off the axis. */
    sb_total top;
};

struct question chart_question(struct axis axis, struct by by)
{
    struct grouping grouping = {{{(enum dimension)axis.unit, unit_name(axis.unit)}, by}, 2};

    return (struct question){grouping, CHART_COLOURS, .has_series = true};
}

/* It gives a new name the next colour. */
static size_t colour_of(struct chart *chart, const struct cell *row)
{
    if (row->key.is_rest)
        return CHART_COLOURS;
    sb_str name = breakdown_key(chart->table, row, NAME_PLACE);
    size_t colour = 0;

    while (colour < chart->series_count &&
           (name.len != chart->series[colour].name.len ||
            (name.len && !sb_str_equal(name, chart->series[colour].name))))
        colour++;
    if (colour == chart->series_count && colour < CHART_COLOURS)
        chart->series[chart->series_count++] = (struct series){name};
    return colour;
}

static int dearest_first(const void *first, const void *second)
{
    const struct series *a = first;
    const struct series *b = second;

    return (a->cost < b->cost) - (a->cost > b->cost);
}

static void choose_colours(struct chart *chart)
{
    for (size_t i = 0; i < chart->table->rows->len; i++) {
        const struct cell *row = breakdown_row(chart->table, i);
        size_t colour = colour_of(chart, row);

        chart->series[colour].cost += row->sums[SUM_COST];
    }
    qsort(chart->series, chart->series_count, sizeof *chart->series, dearest_first);
}

/* Periods without calls get a column too, so that time runs evenly. */
static void fill_stacks(struct chart *chart)
{
    const struct breakdown *table = chart->table;
    size_t next = 0;

    for (int64_t at_ns = chart->axis.span.from_ns; at_ns < chart->axis.span.to_ns;) {
        struct stack stack = {period_at(chart->page->zone, chart->axis.unit, at_ns)};

        for (; next < table->rows->len; next++) {
            const struct cell *row = breakdown_row(table, next);

            if (row->key.period >= stack.period.to_ns)
                break;
            if (row->key.period < stack.period.from_ns) {
                cell_add(&chart->outside, row);
                continue;
            }
            cell_add(&stack.parts[colour_of(chart, row)], row);
            cell_add(&stack.whole, row);
            stack.is_partial = breakdown_is_partial(table, row);
        }
        g_array_append_val(chart->stacks, stack);
        chart->top = MAX(chart->top, cell_spend(&stack.whole));
        at_ns = stack.period.to_ns;
    }
    for (; next < table->rows->len; next++)
        cell_add(&chart->outside, breakdown_row(table, next));
}

/* A round amount, of which GRID_LINES reach the tallest column. */
static sb_total grid_step(sb_total tallest)
{
    static const unsigned steps[] = {10, 15, 20, 25, 30, 40, 50, 60, 80};

    if (tallest == 0)
        return SB_PICO_PER_USD / GRID_LINES;
    for (sb_total scale = 1;; scale *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            if (steps[i] * scale * GRID_LINES >= tallest)
                return steps[i] * scale;
        }
    }
}

sb_total chart_begin_plot(GString *out, sb_total tallest)
{
    sb_total step = grid_step(tallest);

    sb_text_puts(out, "<div class=plot><div class=scale aria-hidden=true>");
    for (int line = GRID_LINES; line >= 0; line--) {
        sb_text_puts(out, "<span>");
        show_money(out, step * (unsigned)line, decimals_exact(step));
        if (step % SB_PICO_PER_USD == 0)
            g_string_truncate(out, out->len - strlen(".00"));
        sb_text_puts(out, "</span>");
    }
    sb_text_puts(out, "</div>");
    return step * GRID_LINES;
}

static void write_series_name(const struct chart *chart, size_t colour)
{
    GString *out = chart->page->out;

    g_string_append_printf(out, "<i class=c%zu></i><span>", colour);
    if (colour < CHART_COLOURS)
        markup_name(out, chart->series[colour].name, chart->table->grouping.by[NAME_PLACE].name);
    else
        sb_text_puts(out, "others");
    sb_text_puts(out, "</span>");
}

/* It shows while its column has the pointer or the focus. */
static void write_tip(const struct chart *chart, const struct stack *stack)
{
    static const char *const names[] = {"%a %b %-d, %H:%M", "%a %b %-d, %Y", "Week from %b %-d, %Y",
                                        "%B %Y"};
    GString *out = chart->page->out;
    struct rounded costs[CHART_COLOURS + 1];

    for (size_t colour = 0; colour <= CHART_COLOURS; colour++)
        costs[colour].picousd = stack->parts[colour].sums[SUM_COST];
    rounded_together(costs, G_N_ELEMENTS(costs));
    sb_text_puts(out, "<div class=tip><p><span>");
    markup_time(out, chart->page->zone, names[chart->axis.unit], stack->period.from_ns);
    sb_text_puts(out, stack->is_partial ? " (partial)</span> <b>" : "</span> <b>");
    markup_cost_and_doubts(out, stack->whole.sums);
    sb_text_puts(out, "</b></p>");
    for (size_t colour = 0; colour <= CHART_COLOURS; colour++) {
        const sb_total *sums = stack->parts[colour].sums;

        if (!sums[SUM_COST] && !sums[SUM_UNPRICED])
            continue;
        sb_text_puts(out, "<p>");
        write_series_name(chart, colour);
        markup_cost(g_string_append(out, " "), sums, costs[colour]);
        sb_text_puts(out, "</p>");
    }
    sb_text_puts(out, "</div>");
}

static bool is_unsure(const sb_total *sums)
{
    return sums[SUM_UNPRICED] || sums[SUM_GUESSED];
}

static void write_parts(const struct chart *chart, const struct stack *stack)
{
    GString *out = chart->page->out;

    for (size_t colour = 0; colour <= CHART_COLOURS; colour++) {
        sb_total cost = stack->parts[colour].sums[SUM_COST];

        if (cost)
            g_string_append_printf(out, "<i class=c%zu style=\"height:%.2f%%\"></i>", colour,
                                   percent_of(cost, chart->top));
    }
    if (stack->whole.sums[SUM_STATED_COST])
        g_string_append_printf(out, "<i class=stated style=\"height:%.2f%%\"></i>",
                               percent_of(stack->whole.sums[SUM_STATED_COST], chart->top));
    if (stack->whole.sums[SUM_UNPRICED] && !cell_spend(&stack->whole))
        sb_text_puts(out, "<u class=void></u>");
    if (is_unsure(stack->whole.sums))
        sb_text_puts(out, "<u></u>");
}

static void write_time_label(const struct chart *chart, guint index, int64_t start_ns)
{
    static const char *const labels[] = {"%H:%M", "%b %-d", "%b %-d", "%b %Y"};
    guint count = chart->stacks->len;
    guint every = MAX((count + MOST_TIME_LABELS - 1) / MOST_TIME_LABELS, 1);
    enum unit unit = chart->axis.unit;
    GString *out = chart->page->out;

    if (index % every)
        return;
    g_string_append_printf(out, "<time%s>", index / every % 2 && count > 4 ? " class=minor" : "");
    markup_time(out, chart->page->zone, unit == UNIT_HOUR && count > 25 ? "%a %H:%M" : labels[unit],
                start_ns);
    sb_text_puts(out, "</time>");
}

static void write_stack(const struct chart *chart, guint index)
{
    const struct stack *stack = &g_array_index(chart->stacks, struct stack, index);
    const struct page *page = chart->page;
    g_autofree char *address =
        page->links ? page->links->to_period(page->data, stack->period) : NULL;

    g_string_append_printf(page->out, "\n<a tabindex=0 class=\"stack%s%s\"",
                           stack->is_partial ? " partial" : "",
                           2 * index < chart->stacks->len ? " early" : "");
    if (address)
        markup_text(g_string_append(page->out, " href=\""), address);
    sb_text_puts(page->out, address ? "\">" : ">");
    write_parts(chart, stack);
    write_tip(chart, stack);
    write_time_label(chart, index, stack->period.from_ns);
    sb_text_puts(page->out, "</a>");
}

static void write_legend(const struct chart *chart)
{
    GString *out = chart->page->out;
    bool has_unsure = false;
    bool has_partial = false;
    bool has_stated = false;

    for (guint i = 0; i < chart->stacks->len; i++) {
        const struct stack *stack = &g_array_index(chart->stacks, struct stack, i);

        has_unsure |= is_unsure(stack->whole.sums);
        has_partial |= stack->is_partial;
        has_stated |= stack->whole.sums[SUM_STATED_COST] > 0;
    }
    sb_text_puts(out, "<ul class=legend>");
    for (size_t colour = 0; colour <= CHART_COLOURS; colour++) {
        if (chart->series[colour].cost == 0)
            continue;
        sb_text_puts(out, "<li>");
        write_series_name(chart, colour);
    }
    if (has_stated)
        sb_text_puts(out, "<li class=faint><i class=stated></i>stated by runs that sent no calls");
    if (has_partial)
        g_string_append_printf(out, "<li class=\"faint partial\"><i class=c6></i>partial %s",
                               unit_name(chart->axis.unit));
    if (has_unsure)
        sb_text_puts(out, "<li class=faint><u></u>has guessed or unpriced costs");
    sb_text_puts(out, "</ul>");
}

static void write_outside(GString *out, const sb_total *sums)
{
    if (!sums[SUM_CALLS])
        return;
    show_count_of(g_string_append(out, "<p class=more>Not drawn, being dated far from the rest: "),
                  sums[SUM_CALLS], "call");
    markup_cost(g_string_append(out, ", "), sums, rounded_alone(sums[SUM_COST]));
    sb_text_puts(out, ". The totals include that.</p>");
}

void chart_over_time(const struct page *page, const char *title, struct axis axis,
                     const struct breakdown *series)
{
    g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(struct stack));
    g_autofree char *remark = g_strdup_printf("per %s, by %s", unit_name(axis.unit),
                                              series->grouping.by[NAME_PLACE].name);
    struct chart chart = {page, axis, series, .stacks = stacks};

    choose_colours(&chart);
    fill_stacks(&chart);
    html_begin_section(page, title, remark);
    chart.top = chart_begin_plot(page->out, chart.top);
    sb_text_puts(page->out, "<div class=stacks>");
    for (guint i = 0; i < stacks->len; i++)
        write_stack(&chart, i);
    sb_text_puts(page->out, "</div></div>\n");
    write_legend(&chart);
    write_outside(page->out, chart.outside.sums);
    sb_text_puts(page->out, "</section>\n");
}
