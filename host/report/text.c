/* The report as text for a terminal. */
#include "render/changes.h"
#include "render/show.h"
#include "report/formats.h"
#include "report/grid.h"

static void print_money(GString *out, const char *before, enum value_type type, struct value value)
{
    sb_text_puts(out, before);
    grid_show_value(out, &(struct column){.type = type}, value, decimals_exact(value.amount));
}

static void print_totals(const struct cell *total, GString *out)
{
    static const struct {
        const char *before;
        const char *name;
        enum value_type type;
    } parts[] = {
        {"\nSpend    ", "cost_usd", VALUE_MONEY},
        {"\nCalls    ", "calls", VALUE_COUNT},
        {" completed, ", "failed_calls", VALUE_COUNT},
        {" failed; latency p50 ", "p50_ms", VALUE_DURATION},
        {", p95 ", "p95_ms", VALUE_DURATION},
        {", p99 ", "p99_ms", VALUE_DURATION},
        {"\nTokens   ", "tokens", VALUE_COUNT},
        {": input ", "input_tokens", VALUE_COUNT},
        {", cache read ", "cache_read_tokens", VALUE_COUNT},
        {", cache write ", "cache_write_tokens", VALUE_COUNT},
        {", output ", "output_tokens", VALUE_COUNT},
        {"\nCached   ", "cache_share", VALUE_SHARE},
        {"\nTools    ", "tool_calls", VALUE_COUNT},
        {" calls, ", "tool_failures", VALUE_COUNT},
        {" failed\nRuns     ", "runs", VALUE_COUNT},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        struct value value = column_named(parts[i].name, total);

        sb_text_puts(out, parts[i].before);
        grid_show_value(out, &(struct column){parts[i].name, .type = parts[i].type}, value,
                        decimals_exact(value.amount));
    }
    sb_text_puts(out, " completed\n");
}

static void print_change(const struct report *report, GString *out)
{
    const struct change *total = &report->change->total;
    g_autofree char *earlier = report_describe_earlier(report);

    g_string_append_printf(out, "Before: %s\n", earlier);
    print_money(out, "\nSpend    ", VALUE_MONEY, column_named("cost_usd", &total->now));
    print_money(out, "\nBefore   ", VALUE_MONEY, column_named("cost_usd", &total->before));
    print_money(out, "\nChange   ", VALUE_CHANGE, change_value(total));
    if (total->now.sums[SUM_BARE_RUNS] || total->before.sums[SUM_BARE_RUNS])
        sb_text_puts(out, ", with the own totals of runs");
    sb_text_puts(out, "\n");
}

static void print_fact(GString *out, const char *title, sb_str text)
{
    if (text.len == 0)
        return;
    sb_text_escape(g_string_append(out, title), text, SB_ESCAPE_LINE);
}

static void print_run(const struct report *report, GString *out)
{
    const struct timeline *run = report->timeline;

    print_fact(out, "\nRun      ", run->id);
    sb_text_puts(out, run->has_ended ? "" : " (its end is not recorded)");
    print_fact(out, "\nAgent    ", run->agent);
    print_fact(out, "\nService  ", run->service);
    print_fact(out, "\nLabels   ", run->labels);
    print_fact(out, "\nPart of  ", run->parent);
    print_money(out, "\nSpend    ", VALUE_MONEY, spend_value(&run->total));
    if (run->sub_agents) {
        print_money(out, ", of which ", VALUE_MONEY, spend_value(&run->own));
        show_count_of(g_string_append(out, " outside its "), run->sub_agents, "sub-agent");
    }
    grid_print(report, sheet_of_listing(report->steps, true), false, g_string_append(out, "\n\n"));
}

static void print_chapter(const struct report *report, const struct chapter *chapter, GString *out)
{
    if (chapter->table->rows->len == 0 && (report->is_overview || report->is_empty))
        return;
    sb_text_puts(out, "\n");
    if (report->is_overview)
        g_string_append_printf(out, "%s\n", chapter->title);
    grid_print(report, sheet_of_chapter(report, chapter, true), !report->is_overview, out);
}

static void print_notes(const struct report *report, GString *out)
{
    bool has_marks = cell_is_doubtful(report->total) ||
                     (report->change && cell_is_doubtful(&report->change->total.before));

    for (guint i = 0; i < report->notes->len; i++)
        g_string_append_printf(out, "%sNote: %s\n", i ? "" : "\n", (char *)report->notes->pdata[i]);
    if (has_marks)
        sb_text_puts(out, "An amount with > leaves out unpriced calls; one with ~ is not exact.\n");
}

void report_write_table(struct report *report, GString *out)
{
    g_autofree char *span = report_describe_span(report);

    g_string_append_printf(out, "%s\n", span);
    if (report->change)
        print_change(report, out);
    else if (report->timeline)
        print_run(report, out);
    else if (report->is_empty)
        sb_text_puts(out, report->where ? "\nNo call or run passes the filter.\n"
                                        : "\nNo calls or runs were recorded.\n");
    else if (report->is_overview)
        print_totals(report->total, out);
    for (guint i = 0; i < report->chapters->len; i++)
        print_chapter(report, report_chapter(report, i), out);
    for (guint i = 0; i < report->listings->len; i++) {
        if (listing_rows(report->listings->pdata[i]) > 0)
            listing_describe(g_string_append(out, "\n"), report->listings->pdata[i]);
    }
    print_notes(report, out);
}
