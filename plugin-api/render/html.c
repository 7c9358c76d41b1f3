/* The report as one page that needs nothing else: no script, font or image. */
#include "common/clock.h"
#include "render/charts.h"
#include "render/markup.h"

extern const char report_css[];

static void write_head(GString *out, const char *span)
{
    sb_text_puts(out, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                      "<meta http-equiv=Content-Security-Policy"
                      " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                      "<title>Agent spend, ");
    markup_text(out, span);
    g_string_append_printf(out, "</title>\n<style>\n%s</style>\n", report_css);
    markup_text(g_string_append(out, "<header><h1>Agent spend</h1><p>"), span);
    sb_text_puts(out, "</p></header>\n<main>\n");
}

static void write_total(GString *out, const struct cell *total, const char *name,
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

    for (; amount >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1000;
    if (count < 1000000)
        show_count(out, count);
    else
        g_string_append_printf(out, "%.3g%s", amount, units[unit]);
}

static void write_figures(GString *out, const struct cell *total)
{
    sb_text_puts(out, "<dl class=figures><div class=lead><dt>Spend<dd>");
    markup_cost(out, total);
    write_total(g_string_append(out, "<dd>Runs completed: "), total, "runs", VALUE_COUNT);
    sb_text_puts(out, "</div>\n<div><dt>Model calls<dd>");
    write_total(out, total, "calls", VALUE_COUNT);
    write_total(g_string_append(out, "<dd>Failed calls: "), total, "failed_calls", VALUE_COUNT);
    sb_text_puts(out, "</div>\n<div><dt>Tokens<dd>");
    write_rough_count(out, total->sums[SUM_TOKENS]);
    write_total(g_string_append(out, "<dd>Cached input: "), total, "cache_share", VALUE_SHARE);
    sb_text_puts(out, "</div>\n<div><dt>Latency, p95<dd>");
    write_total(out, total, "p95_ms", VALUE_DURATION);
    write_total(g_string_append(out, "<dd>Median: "), total, "p50_ms", VALUE_DURATION);
    sb_text_puts(out, "</div>\n<div><dt>Tool failures<dd>");
    write_total(out, total, "tool_failure_rate", VALUE_SHARE);
    write_total(g_string_append(out, "<dd>Tool calls: "), total, "tool_calls", VALUE_COUNT);
    sb_text_puts(out, "</div></dl>\n");
}

static void write_row(GString *out, const struct breakdown *table, const GArray *columns,
                      const struct cell *row, bool is_total)
{
    sb_text_puts(out, "<tr>");
    for (size_t i = 0; i < columns->len; i++) {
        const struct column *column = column_at(columns, i);
        bool is_text = column->type == VALUE_TEXT;

        if (is_text && is_total) {
            sb_text_puts(out, i == 0 ? "<td class=name>Total" : "<td>");
            continue;
        }
        struct value value = column_value(column, table, row);
        g_string_append_printf(out, "<td class=\"%s%s\">", is_text ? "name" : "",
                               value.amount || value.text.len ? "" : " faint");
        markup_value(out, column, value);
    }
    sb_text_puts(out, "\n");
}

static void begin_table(GString *out, const char *title, const struct column *columns, size_t count)
{
    markup_text(g_string_append(out, "<section><h2>"), title);
    sb_text_puts(out, "</h2><div class=scroll tabindex=0><table><thead><tr>");
    for (size_t i = 0; i < count; i++) {
        sb_text_puts(out, columns[i].type == VALUE_TEXT ? "<th class=name>" : "<th>");
        markup_text(out, columns[i].heading);
    }
    sb_text_puts(out, "<tbody>\n");
}

static void end_table(GString *out, size_t omitted)
{
    sb_text_puts(out, "</table></div>");
    if (omitted) {
        show_count(g_string_append(out, "<p class=more>"), omitted);
        sb_text_puts(out, " more not shown</p>");
    }
    sb_text_puts(out, "</section>\n");
}

/* `total` may be NULL. */
static void write_chapter(GString *out, const struct report *report, const struct chapter *chapter,
                          const struct cell *total)
{
    const struct breakdown *table = chapter->table;
    g_autoptr(GArray) columns = columns_for_people(table);

    begin_table(out, chapter->title, column_at(columns, 0), columns->len);
    for (size_t i = 0; i < table->rows->len; i++) {
        write_row(out, table, columns, breakdown_row(table, i), false);
        report_drain(report, out);
    }
    if (total)
        write_row(g_string_append(out, "<tfoot>"), table, columns, total, true);
    end_table(out, table->omitted);
}

/* Text is shown whole, over several lines. */
static void write_listed_value(GString *out, const struct column *column, struct value value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (column->type != VALUE_TEXT || value.is_null) {
        markup_value(g_string_append(out, "<td>"), column, value);
        return;
    }
    sb_text_escape(text, value.text, SB_ESCAPE_LINE);
    markup_text(g_string_append(out, "<td class=prose>"), text->str);
}

static void write_listing(GString *out, const struct listing *listing)
{
    if (listing_rows(listing) == 0)
        return;
    begin_table(out, listing->title, listing->columns, listing->column_count);
    for (size_t row = 0; row < listing_rows(listing); row++) {
        sb_text_puts(out, "<tr>");
        for (size_t i = 0; i < listing->column_count; i++)
            write_listed_value(out, &listing->columns[i], listing_row(listing, row)[i]);
        sb_text_puts(out, "\n");
    }
    end_table(out, listing->omitted);
}

/* What a note has between backticks is a command. */
static void write_notes(GString *out, const GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        g_auto(GStrv) parts = g_strsplit(notes->pdata[i], "`", -1);

        for (size_t part = 0; parts[part]; part++) {
            sb_text_puts(out, part == 0 ? "<p class=note>" : part % 2 ? "<code>" : "</code>");
            markup_text(out, parts[part]);
        }
        sb_text_puts(out, "</p>\n");
    }
}

void report_write_html(struct report *report, GString *out)
{
    g_autofree char *span = report_describe_span(report);
    g_autofree char *now = period_format(report->reader->zone, "%F %H:%M", clock_wall_ns());

    write_head(out, span);
    if (report->is_empty)
        sb_text_puts(out, "<section class=empty><h2>Nothing to report</h2>"
                          "<p>No calls or runs were recorded in this time.</p></section>\n");
    else
        write_figures(out, report->total);
    write_notes(out, report->notes);
    if (report->total->sums[SUM_COST] > 0)
        charts_write(report, out);
    for (guint i = 0; i < report->chapters->len; i++) {
        const struct chapter *chapter = &g_array_index(report->chapters, struct chapter, i);

        if (chapter->table->rows->len > 0)
            write_chapter(out, report, chapter, report->is_overview ? NULL : report->total);
    }
    for (guint i = 0; i < report->listings->len; i++)
        write_listing(out, report->listings->pdata[i]);
    g_string_append_printf(out,
                           "</main>\n<footer>Made by signalbus on %s. Amounts are US dollars, "
                           "rounded; point at one to see every digit.</footer>\n</html>\n",
                           now);
}
