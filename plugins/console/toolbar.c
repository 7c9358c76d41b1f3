/* The controls above a view that has a range. All are links and plain forms. */
#include "visit.h"

#include "common/clock.h"

enum {
    MOST_LABELS = 8
};

static void write_preset(const struct visit *visit, const char *words, const char *since,
                         const char *until)
{
    const GArray *parameters = visit->parameters;

    write_link(visit->page.out,
               address_of(visit->view->name, parameters, CHANGES("since", since, "until", until)),
               words,
               g_strcmp0(since, parameters_get(parameters, "since")) == 0 &&
                   g_strcmp0(until, parameters_get(parameters, "until")) == 0);
}

/* They are dates, so that an address keeps its start when it is shared. */
static void write_presets(const struct visit *visit)
{
    GTimeZone *zone = visit->page.zone;
    int64_t month_ns = period_at(zone, UNIT_MONTH, clock_wall_ns()).from_ns;
    g_autofree char *today = visit_days_ago(visit, 0);
    g_autofree char *week = visit_days_ago(visit, 6);
    g_autofree char *days = visit_days_ago(visit, DEFAULT_DAYS - 1);
    g_autofree char *month = period_format(zone, "%Y-%m", month_ns);
    g_autofree char *last_month = period_format(zone, "%Y-%m", month_ns - 1);

    sb_text_puts(visit->page.out, "<nav class=choices aria-label=Range>");
    write_preset(visit, "Today", today, today);
    write_preset(visit, "7 days", week, NULL);
    write_preset(visit, "30 days", days, NULL);
    write_preset(visit, "This month", month, month);
    write_preset(visit, "Last month", last_month, last_month);
    write_preset(visit, "All", "all", NULL);
    sb_text_puts(visit->page.out, "</nav>");
}

static void write_input(GString *out, const char *attributes, const char *name, const char *value)
{
    markup_text(g_string_append(out, "<input name=\""), name);
    markup_text(g_string_append(out, "\" value=\""), value ? value : "");
    g_string_append_printf(out, "\" %s>", attributes);
}

static void write_field(const struct visit *visit, const char *label, const char *name,
                        const char *attributes)
{
    GString *out = visit->page.out;

    g_string_append_printf(out, "<label%s>%s", g_str_equal(name, "where") ? " class=wide" : "",
                           label);
    write_input(out, attributes, name, parameters_get(visit->parameters, name));
    sb_text_puts(out, "</label>");
}

static void write_form(const struct visit *visit)
{
    GString *out = visit->page.out;
    bool is_open = parameters_get(visit->parameters, "where") || visit->status != 200;

    g_string_append_printf(out,
                           "<details%s><summary>Other range or filter</summary><form action=%s>",
                           is_open ? " open" : "", visit->view->name);
    write_field(visit, "Since", "since", "placeholder=\"2026-12-01, 24h\"");
    write_field(visit, "Until", "until", "placeholder=now");
    if (visit->view == &view_spend)
        write_field(visit, "Group by", "by", "placeholder=day,model");
    write_field(visit, "Filter", "where",
                "placeholder='model ~ \"claude-*\" and labels.team == \"search\"'");
    for (size_t i = 0; i < visit->parameters->len; i++) {
        const struct parameter *parameter = parameter_at(visit->parameters, i);

        if (parameter_narrows(parameter, &(struct by){0}) ||
            g_str_equal(parameter->name, "compare"))
            write_input(out, "type=hidden", parameter->name, parameter->value);
    }
    sb_text_puts(out, "<button>Show</button></form></details>");
}

static void write_chips(const struct visit *visit)
{
    GString *out = visit->page.out;
    size_t count = 0;
    struct by by;

    for (size_t i = 0; i < visit->parameters->len; i++) {
        const struct parameter *parameter = parameter_at(visit->parameters, i);

        if (!parameter_narrows(parameter, &by))
            continue;
        g_autofree char *without =
            address_of(visit->view->name, visit->parameters, CHANGES(parameter->name, NULL));

        sb_text_puts(out, count++ ? "" : "<ul class=chips>");
        markup_prose(g_string_append(out, "<li><span class=faint>"), sb_str_of(by.name));
        sb_text_puts(out, g_str_has_suffix(parameter->name, STARTS_WITH) ? " starts with" : "");
        markup_name(g_string_append(out, "</span> "), sb_str_of(parameter->value), by.name);
        markup_text(g_string_append(out, "<a aria-label=Remove href=\""), without);
        sb_text_puts(out, "\">×</a>");
    }
    sb_text_puts(out, count ? "</ul>\n" : "");
}

static void write_span(GString *out, GTimeZone *zone, struct span span)
{
    bool is_open = span.to_ns == INT64_MAX;
    bool is_days =
        (span.from_ns <= 0 || period_at(zone, UNIT_DAY, span.from_ns).from_ns == span.from_ns) &&
        (is_open || period_at(zone, UNIT_DAY, span.to_ns).from_ns == span.to_ns);
    const char *pattern = is_days ? "%b %-d, %Y" : "%b %-d, %Y %H:%M";

    if (is_days && period_at(zone, UNIT_DAY, span.from_ns).to_ns == span.to_ns) {
        markup_time(out, zone, "%A, %B %-d, %Y", span.from_ns);
        return;
    }
    if (span.from_ns > 0)
        markup_time(out, zone, pattern, span.from_ns);
    else
        sb_text_puts(out, "From the start");
    if (is_open)
        sb_text_puts(out, " to now");
    else
        markup_time(g_string_append(out, " to "), zone, pattern, span.to_ns - is_days);
}

static void write_heading(const struct visit *visit)
{
    const GArray *parameters = visit->parameters;
    g_autofree char *csv = g_strconcat(visit->view->name, ".csv", NULL);
    bool compares = parameters_get(parameters, "compare");
    GString *out = visit->page.out;

    g_string_append_printf(out, "<div class=heading><h1>%s</h1>", visit->view->title);
    if (visit->reader) {
        write_span(g_string_append(out, "<p>"), visit->page.zone, visit->reader->span);
        markup_text(g_string_append(out, " · "), g_time_zone_get_identifier(visit->page.zone));
        sb_text_puts(out, "</p><p class=actions>");
        if (visit->view == &view_spend && visit->reader->span.from_ns > 0)
            write_link(out,
                       address_of("spend", parameters, CHANGES("compare", compares ? NULL : "1")),
                       compares ? "Stop comparing" : "Compare", false);
        write_link(out, address_of(csv, parameters, NULL), "CSV", false);
        sb_text_puts(out, "</p>");
    }
    sb_text_puts(out, "</div>\n");
}

void toolbar_write(const struct visit *visit)
{
    write_heading(visit);
    sb_text_puts(visit->page.out, "<div class=range>");
    write_presets(visit);
    write_form(visit);
    sb_text_puts(visit->page.out, "</div>\n");
    write_chips(visit);
}

static void write_grouping(const struct visit *visit, const char *by, const char *words,
                           const char *current)
{
    write_link(visit->page.out, address_of("spend", visit->parameters, CHANGES("by", by)), words,
               g_str_equal(by, current));
}

void toolbar_write_groupings(const struct visit *visit, const char *current)
{
    static const char *const names[] = {"agent", "model", "service", "provider",
                                        "tool",  "run",   "day"};
    g_auto(GStrv) labels = ledger_label_names(visit->reader);

    sb_text_puts(visit->page.out, "<nav class=choices aria-label=Grouping><span>Group by</span>");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        write_grouping(visit, names[i], names[i], current);
    for (size_t i = 0; i < MOST_LABELS && labels[i]; i++) {
        g_autofree char *by = g_strconcat(LABEL_PREFIX, labels[i], NULL);
        g_autoptr(GString) words = g_string_new(NULL);

        if (strchr(by, ',')) /* It would read as two. */
            continue;
        show_name(words, sb_str_of(labels[i]), "name");
        write_grouping(visit, by, words->str, current);
    }
    sb_text_puts(visit->page.out, "</nav>\n");
}
