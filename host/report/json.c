/* The report as one JSON object, with a row on each line. */
#include "report/report.h"
#include "report/show.h"

static void write_row(GString *out, const struct breakdown *table, const GArray *columns,
                      const struct cell *row)
{
    for (size_t i = 0; i < columns->len; i++) {
        const struct column *column = column_at(columns, i);
        struct value value = column_value(column, table, row);

        sb_text_puts(out, i ? "," : "{");
        sb_text_quote(out, sb_str_of(column->name));
        sb_text_puts(out, ":");
        if (value.is_null)
            sb_text_puts(out, "null");
        else if (column->type == VALUE_TEXT)
            sb_text_quote(out, value.text);
        else
            show_plain(out, column->type, value.amount);
    }
    sb_text_puts(out, "}");
}

static void write_rows(GString *out, const struct chapter *chapter)
{
    const struct breakdown *table = chapter->table;
    g_autoptr(GArray) columns = columns_for_programs(table);

    g_string_append_printf(out, ",\n\"%s\":[", chapter->name);
    for (size_t i = 0; i < table->rows->len; i++) {
        sb_text_puts(out, i ? ",\n" : "\n");
        write_row(out, table, columns, breakdown_row(table, i));
        report_drain(out, DRAIN_BYTES);
    }
    g_string_append_printf(out, "],\n\"%s_omitted\":%zu", chapter->name, table->omitted);
}

static void write_time(GString *out, const char *name, int64_t ts_ns, bool is_set)
{
    g_string_append_printf(out, ",\"%s\":%s", name, is_set ? "\"" : "null");
    if (is_set) {
        sb_text_time(out, ts_ns);
        sb_text_puts(out, "\"");
    }
}

bool report_write_json(struct report *report, GString *out, GError **error)
{
    g_autoptr(GArray) columns = columns_for_programs(report->overall);
    struct span span = report->source.span;

    sb_text_puts(out, "{\"timezone\":");
    sb_text_quote(out, sb_str_of(g_time_zone_get_identifier(report->source.zone)));
    write_time(out, "since", span.from_ns, span.from_ns > 0);
    write_time(out, "until", span.to_ns, span.to_ns < INT64_MAX);
    write_time(out, "first", report->seen.from_ns, !report->is_empty);
    write_time(out, "last", report->seen.to_ns - 1, !report->is_empty);
    sb_text_puts(out, ",\n\"notes\":[");
    for (guint i = 0; i < report->notes->len; i++) {
        sb_text_puts(out, i ? "," : "");
        sb_text_quote(out, sb_str_of(report->notes->pdata[i]));
    }
    sb_text_puts(out, "],\n\"total\":");
    write_row(out, report->overall, columns, report->total);
    for (guint i = 0; i < report->chapters->len; i++)
        write_rows(out, &g_array_index(report->chapters, struct chapter, i));
    sb_text_puts(out, "}\n");
    return true;
}
