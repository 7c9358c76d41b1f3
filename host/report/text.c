/* The report as aligned tables for a terminal. Money keeps every digit. */
#include "render/show.h"
#include "report/formats.h"

/* Rows are formatted twice, to measure and then to print, so that none has to be kept. */
struct layout {
    const struct breakdown *table;
    const struct cell *total; /* May be NULL. */
    GArray *columns;
    size_t *widths;
    int decimals;
    GString *cell;
};

static size_t terminal_width(const char *text)
{
    size_t width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar point = g_utf8_get_char(text);

        width += point < 0x80 ? 1 : g_unichar_iszerowidth(point) ? 0 : 1 + g_unichar_iswide(point);
    }
    return width;
}

/* Line 0 has the headings, and the line after the rows the total. */
static const char *format_cell(const struct layout *layout, size_t line, size_t index)
{
    const struct column *column = column_at(layout->columns, index);
    bool is_total = line > layout->table->rows->len;
    GString *cell = g_string_truncate(layout->cell, 0);

    if (line == 0) {
        show_name(cell, sb_str_of(column->heading), NULL);
        g_string_ascii_up(cell);
    } else if (is_total && column->type == VALUE_TEXT) {
        sb_text_puts(cell, index == 0 ? "Total" : "");
    } else {
        const struct cell *row = is_total ? layout->total : breakdown_row(layout->table, line - 1);

        show_value(cell, column, column_value(column, layout->table, row), layout->decimals);
    }
    return cell->str;
}

static void print_line(const struct layout *layout, size_t line, GString *out)
{
    for (size_t i = 0; i < layout->columns->len; i++) {
        const char *text = format_cell(layout, line, i);
        int padding = (int)(layout->widths[i] - terminal_width(text));
        bool is_text = column_at(layout->columns, i)->type == VALUE_TEXT;

        g_string_append_printf(out, "%*s%s%*s", (i ? 2 : 0) + (is_text ? 0 : padding), "", text,
                               is_text ? padding : 0, "");
    }
    sb_text_puts(out, "\n");
}

static int decimals_for(const struct breakdown *table, const struct cell *total)
{
    int decimals = decimals_exact(total ? total->sums[SUM_COST] : 0);

    for (size_t i = 0; i < table->rows->len; i++) {
        const sb_total *sums = breakdown_row(table, i)->sums;

        decimals = MAX(decimals, decimals_exact(sums[SUM_COST] + sums[SUM_STATED_COST]));
    }
    return decimals;
}

static void print_table(const struct report *report, const struct breakdown *table,
                        const struct cell *total, GString *out)
{
    g_autoptr(GArray) columns = columns_for_people(table);
    g_autofree size_t *widths = g_new0(size_t, columns->len);
    g_autoptr(GString) cell = g_string_new(NULL);
    struct layout layout = {table, total, columns, widths, decimals_for(table, total), cell};
    size_t rows = table->rows->len;

    for (size_t line = 0; line <= rows + (total != NULL); line++) {
        for (size_t i = 0; i < columns->len; i++) {
            size_t width = terminal_width(format_cell(&layout, line, i));

            widths[i] = MAX(widths[i], width);
        }
    }
    for (size_t line = 0; line <= rows; line++) {
        print_line(&layout, line, out);
        report_drain(report, out);
    }
    show_omitted(out, table->omitted);
    if (total)
        print_line(&layout, rows + 1, out);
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
        show_value(out, &(struct column){parts[i].name, .type = parts[i].type}, value,
                   decimals_exact(value.amount));
    }
    sb_text_puts(out, " completed\n");
}

void report_write_table(struct report *report, GString *out)
{
    g_autofree char *span = report_describe_span(report);

    g_string_append_printf(out, "%s\n", span);
    if (report->is_empty)
        sb_text_puts(out, "\nNo calls or runs were recorded.\n");
    else if (report->is_overview)
        print_totals(report->total, out);
    for (guint i = 0; !report->is_empty && i < report->chapters->len; i++) {
        const struct chapter *chapter = &g_array_index(report->chapters, struct chapter, i);

        if (!report->is_overview) {
            print_table(report, chapter->table, report->total, g_string_append(out, "\n"));
        } else if (chapter->table->rows->len > 0) {
            g_string_append_printf(out, "\n%s\n", chapter->title);
            print_table(report, chapter->table, NULL, out);
        }
    }
    for (guint i = 0; i < report->listings->len; i++) {
        if (listing_rows(report->listings->pdata[i]) > 0)
            listing_describe(g_string_append(out, "\n"), report->listings->pdata[i]);
    }
    for (guint i = 0; i < report->notes->len; i++)
        g_string_append_printf(out, "%sNote: %s\n", i ? "" : "\n", (char *)report->notes->pdata[i]);
}
