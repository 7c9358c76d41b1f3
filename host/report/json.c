/* The report as one JSON object, with a row on each line. */
#include "common/json_writer.h"
#include "render/show.h"
#include "report/formats.h"

static void write_value(struct json_writer *json, const struct column *column, struct value value)
{
    json_put_key(json, sb_str_of(column->name));
    if (value.is_null) {
        json_put_null(json, NULL);
    } else if (column->type == VALUE_TEXT) {
        json_put_text(json, NULL, value.text);
    } else {
        sb_text_end(json->out, json_start_value(json, NULL, 0));
        show_plain(json->out, column->type, value.amount);
    }
}

static void write_row(struct json_writer *json, const char *key, const struct breakdown *table,
                      const GArray *columns, const struct cell *row)
{
    json_begin_object(json, key);
    for (size_t i = 0; i < columns->len; i++)
        write_value(json, column_at(columns, i), column_value(column_at(columns, i), table, row));
    json_end_object(json);
}

static void end_rows(struct json_writer *json, const char *name, size_t omitted)
{
    g_autofree char *key = g_strconcat(name, "_omitted", NULL);

    json_end_array(json);
    json_break_line(json);
    json_put_uint(json, key, omitted);
}

static void write_rows(struct json_writer *json, const struct report *report,
                       const struct chapter *chapter)
{
    const struct breakdown *table = chapter->table;
    g_autoptr(GArray) columns = columns_for_programs(table);

    json_break_line(json);
    json_begin_array(json, chapter->name);
    for (size_t i = 0; i < table->rows->len; i++) {
        json_break_line(json);
        write_row(json, NULL, table, columns, breakdown_row(table, i));
        report_drain(report, json->out);
    }
    end_rows(json, chapter->name, table->omitted);
}

static void write_listing(struct json_writer *json, const struct listing *listing)
{
    json_break_line(json);
    json_begin_array(json, listing->name);
    for (size_t row = 0; row < listing_rows(listing); row++) {
        json_break_line(json);
        json_begin_object(json, NULL);
        for (size_t i = 0; i < listing->column_count; i++)
            write_value(json, &listing->columns[i], listing_row(listing, row)[i]);
        json_end_object(json);
    }
    end_rows(json, listing->name, listing->omitted);
}

static void write_time(struct json_writer *json, const char *key, int64_t ts_ns, bool is_set)
{
    if (is_set)
        json_put_time(json, key, ts_ns);
    else
        json_put_null(json, key);
}

void report_write_json(struct report *report, GString *out)
{
    g_autoptr(GArray) columns = columns_for_programs(report->overall);
    struct span span = report->reader->span;
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_string(&json, "timezone", g_time_zone_get_identifier(report->reader->zone));
    write_time(&json, "since", span.from_ns, span.from_ns > 0);
    write_time(&json, "until", span.to_ns, span.to_ns < INT64_MAX);
    write_time(&json, "first", report->seen.from_ns, !report->is_empty);
    write_time(&json, "last", report->seen.to_ns - 1, !report->is_empty);
    json_break_line(&json);
    json_begin_array(&json, "notes");
    for (guint i = 0; i < report->notes->len; i++)
        json_put_string(&json, NULL, report->notes->pdata[i]);
    json_end_array(&json);
    json_break_line(&json);
    write_row(&json, "total", report->overall, columns, report->total);
    for (guint i = 0; i < report->chapters->len; i++)
        write_rows(&json, report, &g_array_index(report->chapters, struct chapter, i));
    for (guint i = 0; i < report->listings->len; i++)
        write_listing(&json, report->listings->pdata[i]);
    json_end_object(&json);
    json_end_line(&json);
}
