#include "render/charts.h"

#include "render/markup.h"

enum {
    COLOURS = 6, /* The dearest models get one each, and the others share grey. */
    MOST_BARS = 8,
    MOST_PERIODS = 72,
    MOST_TIME_LABELS = 7,
    GRID_LINES = 4,
};

/* One column of the chart over time. */
struct stack {
    int64_t start_ns;
    sb_total parts[COLOURS + 1];
    sb_total cost;
};

static double percent(sb_total part, sb_total whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static size_t colour_of(const struct breakdown *models, int64_t model)
{
    for (size_t i = 0; i < MIN(COLOURS, models->rows->len); i++) {
        if (breakdown_row(models, i)->key.model == model)
            return i;
    }
    return COLOURS;
}

/* Periods without calls get a column too, so that time runs evenly. */
static GArray *read_stacks(struct report *report, enum unit unit, const struct breakdown *models)
{
    g_autofree char *by = g_strconcat(unit_name(unit), ",model", NULL);
    struct breakdown *table = breakdown_read(report->reader, grouping_of(by), 0);
    GArray *stacks = g_array_new(false, false, sizeof(struct stack));
    size_t next = 0;

    for (int64_t at_ns = report->seen.from_ns; at_ns < report->seen.to_ns;) {
        struct span period = period_at(report->reader->zone, unit, at_ns);
        struct stack stack = {period.from_ns};

        for (; next < table->rows->len && breakdown_row(table, next)->key.period < period.to_ns;
             next++) {
            const struct cell *row = breakdown_row(table, next);

            stack.parts[colour_of(models, row->key.model)] += row->sums[SUM_COST];
            stack.cost += row->sums[SUM_COST];
        }
        g_array_append_val(stacks, stack);
        at_ns = period.to_ns;
    }
    breakdown_free(table);
    return stacks;
}

/* A round amount, of which GRID_LINES reach the tallest column. */
static sb_total grid_step(const GArray *stacks)
{
    static const unsigned steps[] = {10, 15, 20, 25, 30, 40, 50, 60, 80};
    sb_total tallest = 0;

    for (guint i = 0; i < stacks->len; i++)
        tallest = MAX(tallest, g_array_index(stacks, struct stack, i).cost);
    for (sb_total scale = 1;; scale *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            if (steps[i] * scale * GRID_LINES >= tallest)
                return steps[i] * scale;
        }
    }
}

static void write_scale(GString *out, sb_total step)
{
    sb_text_puts(out, "<div class=scale>");
    for (int line = GRID_LINES; line >= 0; line--) {
        sb_text_puts(out, "<span>");
        show_money(out, step * (unsigned)line, decimals_exact(step));
        if (step % SB_PICO_PER_USD == 0)
            g_string_truncate(out, out->len - strlen(".00"));
        sb_text_puts(out, "</span>");
    }
    sb_text_puts(out, "</div>");
}

static void write_stack(GString *out, const struct stack *stack, const char *name, sb_total top)
{
    g_string_append_printf(out, "\n<div class=stack title=\"%s: ", name);
    show_money(out, stack->cost, decimals_brief(stack->cost));
    sb_text_puts(out, "\">");
    for (size_t colour = 0; colour <= COLOURS; colour++) {
        if (stack->parts[colour])
            g_string_append_printf(out, "<i class=c%zu style=\"height:%.2f%%\"></i>", colour,
                                   percent(stack->parts[colour], top));
    }
}

static void write_stacks(GString *out, const GArray *stacks, GTimeZone *zone, enum unit unit)
{
    static const char *const labels[] = {"%H:%M", "%b %-d", "%b %-d", "%b %Y"};
    sb_total step = grid_step(stacks);
    guint every = (stacks->len + MOST_TIME_LABELS - 1) / MOST_TIME_LABELS;

    g_string_append_printf(out, "<div class=plot role=img aria-label=\"Spend by %s\">",
                           unit_name(unit));
    write_scale(out, step);
    sb_text_puts(out, "<div class=stacks>");
    for (guint i = 0; i < stacks->len; i++) {
        const struct stack *stack = &g_array_index(stacks, struct stack, i);
        g_autofree char *name = period_name(zone, unit, stack->start_ns);
        const char *pattern = unit == UNIT_HOUR && stacks->len > 24 ? "%a %H:%M" : labels[unit];
        g_autofree char *label = period_format(zone, pattern, stack->start_ns);

        write_stack(out, stack, name, step * GRID_LINES);
        if (i % every == 0)
            g_string_append_printf(out, "<span%s>%s</span>", i / every % 2 ? " class=minor" : "",
                                   label);
        sb_text_puts(out, "</div>");
    }
    sb_text_puts(out, "</div></div>\n");
}

static void write_legend(GString *out, const struct breakdown *models)
{
    sb_text_puts(out, "<ul class=legend>");
    for (size_t i = 0; i < MIN(COLOURS + 1, models->rows->len); i++) {
        if (breakdown_row(models, i)->sums[SUM_COST] == 0)
            break;
        g_string_append_printf(out, "<li><i class=c%zu></i><bdi>", i);
        if (i < COLOURS)
            markup_name(out, breakdown_key(models, breakdown_row(models, i), 0), "model");
        else
            sb_text_puts(out, "others");
        sb_text_puts(out, "</bdi></li>");
    }
    sb_text_puts(out, "</ul>");
}

static void write_over_time(struct report *report, const struct breakdown *models, GString *out)
{
    enum unit unit = report_unit(report, UNIT_HOUR, MOST_PERIODS);
    g_autoptr(GArray) stacks = read_stacks(report, unit, models);

    g_string_append_printf(out, "<section><h2>Spend over time <small>per %s</small></h2>",
                           unit_name(unit));
    write_stacks(out, stacks, report->reader->zone, unit);
    write_legend(out, models);
    sb_text_puts(out, "</section>\n");
}

static void write_bar(GString *out, const struct cell *row, const char *class, sb_total whole,
                      sb_total longest)
{
    markup_cost(g_string_append(out, "</bdi><b>"), row);
    sb_text_puts(out, "</b><small>");
    if (row->sums[SUM_COST])
        markup_value(out, &(struct column){"share", .type = VALUE_SHARE},
                     share_value(row->sums[SUM_COST], whole));
    g_string_append_printf(out, "</small><div><i class=%s style=\"width:%.2f%%\"></i></div></li>\n",
                           class, percent(row->sums[SUM_COST], longest));
}

static void write_bars(GString *out, const struct breakdown *table, sb_total whole)
{
    static const char *const classes[COLOURS + 1] = {"c0", "c1", "c2", "c3", "c4", "c5", "c6"};
    const struct by *by = &table->grouping.by[0];
    size_t shown = table->rows->len > MOST_BARS ? MOST_BARS - 1 : table->rows->len;
    struct cell others = {0};

    for (size_t i = shown; i < table->rows->len; i++) {
        for (int sum = 0; sum < SUMS; sum++)
            others.sums[sum] += breakdown_row(table, i)->sums[sum];
    }
    sb_total longest =
        MAX(others.sums[SUM_COST], shown ? breakdown_row(table, 0)->sums[SUM_COST] : 0);
    g_string_append_printf(out, "<section><h2>Spend by %s</h2><ul class=bars>\n", by->name);
    for (size_t i = 0; i < shown; i++) {
        markup_name(g_string_append(out, "<li><bdi>"),
                    breakdown_key(table, breakdown_row(table, i), 0), by->name);
        write_bar(out, breakdown_row(table, i),
                  by->dimension == BY_MODEL ? classes[MIN(i, COLOURS)] : "plain", whole, longest);
    }
    if (shown < table->rows->len) {
        show_count(g_string_append(out, "<li><bdi class=faint>"), table->rows->len - shown);
        write_bar(g_string_append(out, " more"), &others, classes[COLOURS], whole, longest);
    }
    sb_text_puts(out, "</ul></section>\n");
}

void charts_write(struct report *report, GString *out)
{
    struct breakdown *models = breakdown_read(report->reader, grouping_of("model"), 0);
    struct breakdown *agents = breakdown_read(report->reader, grouping_of("agent"), 0);

    write_over_time(report, models, out);
    sb_text_puts(out, "<div class=pair>");
    write_bars(out, models, report->total->sums[SUM_COST]);
    write_bars(out, agents, report->total->sums[SUM_COST]);
    sb_text_puts(out, "</div>\n");
    breakdown_free(agents);
    breakdown_free(models);
}
