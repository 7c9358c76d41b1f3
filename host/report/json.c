/* The report as one JSON object, with a row on each line. */
#include "common/json_writer.h"
#include "render/changes.h"
#include "render/sheet.h"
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
        show_plain(json->out, column->type, value);
    }
}

static void write_row(struct json_writer *json, const char *key, const struct sheet *sheet,
                      size_t row)
{
    json_break_line(json);
    json_begin_object(json, key);
    for (size_t i = 0; i < sheet->columns->len; i++)
        write_value(json, column_at(sheet->columns, i), sheet_value(sheet, row, i));
    json_end_object(json);
}

/* Clears the sheet. */
static void write_sheet(struct json_writer *json, const struct report *report, const char *name,
                        struct sheet sheet)
{
    g_autofree char *omitted = g_strconcat(name, "_omitted", NULL);
    g_autofree char *rest = g_strconcat(name, "_rest", NULL);

    json_break_line(json);
    json_begin_array(json, name);
    for (size_t row = 0; row < sheet.rows; row++) {
        write_row(json, NULL, &sheet, row);
        report_drain(report, json->out);
    }
    json_end_array(json);
    json_break_line(json);
    json_put_uint(json, omitted, sheet.omitted);
    if (sheet.omitted && sheet.rest)
        write_row(json, rest, &sheet, SHEET_REST);
    sheet_clear(&sheet);
}

static void write_total(struct json_writer *json, const char *key, const struct cell *total)
{
    struct sheet sheet = {columns_of_total(), .total = total};

    write_row(json, key, &sheet, SHEET_TOTAL);
    sheet_clear(&sheet);
}

static void write_time(struct json_writer *json, const char *key, int64_t ts_ns, bool is_set)
{
    if (is_set)
        json_put_time(json, key, ts_ns);
    else
        json_put_null(json, key);
}

static void write_text(struct json_writer *json, const char *key, sb_str text)
{
    write_value(json, &(struct column){key, .type = VALUE_TEXT}, text_value(text));
}

static void write_change(struct json_writer *json, const struct comparison *comparison)
{
    json_break_line(json);
    write_time(json, "before_since", comparison->earlier.from_ns, comparison->earlier.from_ns > 0);
    write_time(json, "before_until", comparison->earlier.to_ns, true);
    write_value(json, &(struct column){"change_usd", .type = VALUE_CHANGE},
                change_value(&comparison->total));
    write_total(json, "before_total", &comparison->total.before);
}

static void write_run(struct json_writer *json, const struct timeline *run)
{
    json_break_line(json);
    write_text(json, "run", run->id);
    write_text(json, "agent", run->agent);
    write_text(json, "service", run->service);
    write_text(json, "parent_run", run->parent);
    json_put_bool(json, "has_ended", run->has_ended);
    json_put_uint(json, "sub_agents", run->sub_agents);
    write_total(json, "total_without_sub_agents", &run->own);
}

void report_write_json(struct report *report, GString *out)
{
    struct span span = report->reader->span;
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_string(&json, "timezone", g_time_zone_get_identifier(report->reader->zone));
    write_time(&json, "since", span.from_ns, span.from_ns > 0);
    write_time(&json, "until", span.to_ns, span.to_ns < INT64_MAX);
    write_time(&json, "first", report->seen.from_ns, !report->is_empty);
    write_time(&json, "last", report->seen.to_ns - 1, !report->is_empty);
    if (report->where)
        json_put_string(&json, "where", report->where);
    json_break_line(&json);
    json_begin_array(&json, "notes");
    for (guint i = 0; i < report->notes->len; i++)
        json_put_string(&json, NULL, report->notes->pdata[i]);
    json_end_array(&json);
    write_total(&json, "total", report->total);
    if (report->change)
        write_change(&json, report->change);
    if (report->timeline) {
        write_run(&json, report->timeline);
        write_sheet(&json, report, report->steps->name, sheet_of_listing(report->steps, false));
    }
    for (guint i = 0; i < report->chapters->len; i++) {
        const struct chapter *chapter = report_chapter(report, i);

        write_sheet(&json, report, chapter->name, sheet_of_chapter(report, chapter, false));
    }
    for (guint i = 0; i < report->listings->len; i++) {
        const struct listing *listing = report->listings->pdata[i];

        write_sheet(&json, report, listing->name, sheet_of_listing(listing, false));
    }
    json_end_object(&json);
    json_end_line(&json);
}
