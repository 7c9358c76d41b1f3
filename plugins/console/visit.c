#include "visit.h"

#include "common/clock.h"
#include "render/notes.h"

#include <errno.h>
#include <unistd.h>

enum {
    LONGEST_READING_MS = 10000
};

bool visit_refuse(GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(G_URI_ERROR, G_URI_ERROR_BAD_QUERY, format, args));
    va_end(args);
    return false;
}

char *visit_days_ago(const struct visit *visit, int days)
{
    GTimeZone *zone = visit->console->zone;
    int64_t noon_ns = period_at(zone, UNIT_DAY, clock_wall_ns()).from_ns + NS_PER_DAY / 2;

    return period_format(zone, "%F", noon_ns - days * NS_PER_DAY);
}

static bool is_overdue(void *visit)
{
    return clock_ms() >= ((struct visit *)visit)->deadline_ms;
}

void visit_begin_reading(struct visit *visit, struct db *db, struct span span)
{
    visit->reader = ledger_begin(db, visit->console->zone, span);
    ledger_cancel_when(visit->reader, is_overdue, visit);
    if (visit->filter)
        ledger_use_filter(visit->reader, visit->filter);
}

bool visit_read_other(struct visit *visit, struct span span, GError **error)
{
    struct db *db = visit->reader->db;

    if (!ledger_end(g_steal_pointer(&visit->reader), error))
        return false;
    visit_begin_reading(visit, db, span);
    return true;
}

struct cell visit_read_total(const struct visit *visit)
{
    struct breakdown *table;
    struct cell total = {0};

    breakdown_read_all(visit->reader, &(struct question){0}, 1, &table);
    if (table->rows->len)
        memcpy(total.sums, breakdown_row(table, 0)->sums, sizeof total.sums);
    breakdown_free(table);
    return total;
}

struct breakdown *visit_read_filtered(const struct visit *visit, struct question question,
                                      struct ledger_filter *filter)
{
    struct breakdown *table;

    ledger_use_filter(visit->reader, filter);
    breakdown_read_all(visit->reader, &question, 1, &table);
    ledger_use_filter(visit->reader, visit->filter);
    ledger_filter_free(filter);
    return table;
}

bool visit_spans_one(const struct visit *visit, enum unit unit)
{
    struct span span = visit->reader->span;
    struct span period = period_at(visit->reader->zone, unit, span.from_ns);

    return period.from_ns == span.from_ns && period.to_ns == span.to_ns;
}

void visit_write_notes(const struct visit *visit, const struct cell *total,
                       struct grouping grouping)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct report report = {.reader = visit->reader, .total = total, .notes = notes};

    notes_add(&report, &(struct report_query){.grouping = grouping});
    html_notes(&visit->page, notes);
}

void visit_write_nothing(const struct visit *visit, struct grouping grouping)
{
    html_empty(&visit->page, "Nothing here", "No calls or runs fit this range and filter.");
    visit_write_notes(visit, &(struct cell){0}, grouping);
}

/* One that is passed over would show everyone's spend as if it were that of a team. */
static bool check_parameters(const struct visit *visit, GError **error)
{
    static const char *const names[] = {
        "since",   "until",    "by",   "where",       "compare",     "agent", "model",
        "service", "provider", "tool", "cost_source", "labels.NAME", NULL};

    for (size_t i = 0; i < visit->parameters->len; i++) {
        const struct parameter *parameter = parameter_at(visit->parameters, i);

        if (g_str_equal(parameter->name, "compare") && !g_str_equal(parameter->value, "1"))
            return visit_refuse(error, "compare: expected 1; or leave it out");
        if (g_strv_contains(names, parameter->name) ||
            parameter_narrows(parameter, &(struct by){0}))
            continue;
        g_autofree char *advice = by_advice(parameter->name, names);

        return visit_refuse(error, "unknown parameter \"%s\"; %s", parameter->name, advice);
    }
    return true;
}

static bool read_time(const struct visit *visit, const char *name, struct span *span,
                      GError **error)
{
    const char *text = parameters_get(visit->parameters, name);

    if (!text || g_str_equal(text, "all") || period_parse(text, visit->console->zone, span))
        return true;
    return visit_refuse(error, "%s: found \"%s\", expected " PERIOD_EXPECTED, name, text);
}

static bool compile_filter(struct visit *visit, const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;

    g_clear_pointer(&visit->filter, ledger_filter_free);
    if (text && *text)
        visit->filter = ledger_filter_new(visit->host, text, &cause);
    return !cause || visit_refuse(error, "filter: %s", cause->message);
}

/* First as it was typed: so a mistake has its own column, and no stray ")" undoes the rest. */
static bool read_filter(struct visit *visit, GError **error)
{
    g_autofree char *whole = parameters_filter(visit->parameters);

    return compile_filter(visit, parameters_get(visit->parameters, "where"), error) &&
           compile_filter(visit, whole, error);
}

bool visit_begin_range(struct visit *visit, struct db *db, GError **error)
{
    struct span since = {0};
    struct span until = {.to_ns = INT64_MAX};

    if (!parameters_get(visit->parameters, "since") &&
        !parameters_get(visit->parameters, "until")) {
        g_autofree char *date = visit_days_ago(visit, DEFAULT_DAYS - 1);

        parameters_set(visit->parameters, "since", date);
    }
    if (!check_parameters(visit, error) || !read_time(visit, "since", &since, error) ||
        !read_time(visit, "until", &until, error) || !read_filter(visit, error))
        return false;
    if (since.from_ns >= until.to_ns)
        return visit_refuse(error, "since must come before until");
    visit_begin_reading(visit, db, (struct span){since.from_ns, until.to_ns});
    return true;
}

static bool has_entries(struct db *db, GTimeZone *zone, GError **error)
{
    struct ledger_reader *reader = ledger_begin(db, zone, (struct span){0, INT64_MAX});
    bool found = ledger_next_time(reader, 0) < INT64_MAX;

    return ledger_end(reader, error) && found;
}

static void write_view(struct visit *visit, struct db *db, GError **error)
{
    const struct view *view = visit->view;

    if (!visit->is_csv && !has_entries(db, visit->console->zone, error)) {
        if (!*error)
            welcome_write(visit, true);
        return;
    }
    bool ok = (visit->is_csv ? view->write_csv : view->write)(visit, db, error);
    if (visit->reader)
        ledger_end(g_steal_pointer(&visit->reader), ok ? error : NULL);
    g_clear_pointer(&visit->filter, ledger_filter_free);
}

/* The file is opened each time, so that one which was restored or moved away is not kept. */
static void open_and_write(struct visit *visit, GError **error)
{
    const char *path = visit->console->ledger_path;

    if (access(path, F_OK) != 0 && errno == ENOENT) {
        visit->is_csv = false;
        welcome_write(visit, false);
        return;
    }
    struct db *db = schema_open(path, error);
    if (!db)
        return;
    write_view(visit, db, error);
    db_close(db);
}

/* Nothing of a view that was cut short may pass for a result. */
static void write_failure(struct visit *visit, const GError *error)
{
    GString *out = g_string_truncate(visit->page.out, 0);
    bool is_mistake = error->domain == G_URI_ERROR;
    bool is_slow = !is_mistake && is_overdue(visit);

    visit->status = is_mistake ? 400 : is_slow ? 503 : 500;
    visit->is_csv = false;
    visit->is_live = visit->view == &view_now && !is_mistake;
    if (visit->view->has_range && visit->parameters)
        toolbar_write(visit);
    html_begin_section(&visit->page,
                       is_mistake ? "That cannot be shown"
                       : is_slow  ? "That takes too long"
                                  : "The ledger cannot be read",
                       NULL);
    sb_text_puts(out, "<p role=alert>");
    if (is_slow)
        markup_sentence(out,
                        "Choose a shorter range, or use `signalbus report`, which has no limit.");
    else
        markup_prose(out, sb_str_of(error->message));
    sb_text_puts(out, "</p></section>\n");
    if (visit->is_live) {
        health_write_alerts(visit, out);
        health_write_plugins(visit);
    }
}

void visit_answer(struct visit *visit)
{
    g_autoptr(GError) error = NULL;

    visit->status = 200;
    visit->deadline_ms = clock_ms() + MIN(LONGEST_READING_MS, visit->host->timeout_ms / 2);
    visit->parameters = parameters_parse(visit->host->request(visit->host, "query"), &error);
    if (visit->parameters)
        open_and_write(visit, &error);
    if (error)
        write_failure(visit, error);
}
