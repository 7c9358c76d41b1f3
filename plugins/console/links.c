/* Where each bar and row leads: to Spend, narrowed to it, or to its run. */
#include "visit.h"

#include "common/clock.h"
#include "ledger/run_id.h"

enum {
    LONGEST_VALUE = 800 /* In bytes. Escaped, it still fits in a question to the plugin. */
};

void write_link(GString *out, char *address, const char *words, bool is_current)
{
    markup_text(g_string_append(out, "<a href=\""), address);
    markup_text(g_string_append(out, is_current ? "\" aria-current=page>" : "\">"), words);
    markup_end_link(out, address);
}

/* As much of the text's start as an address can hold. Free it. */
static char *start_of(sb_str text)
{
    const char *end;

    if (text.len == 0)
        return g_strdup("");
    g_utf8_validate_len(text.ptr, MIN(text.len, LONGEST_VALUE), &end);
    return g_strndup(text.ptr, (size_t)(end - text.ptr));
}

static char *link_to_run(const void *visit, sb_str id, sb_str service)
{
    g_autofree char *id_start = start_of(id);
    g_autofree char *whole_service = start_of(service);
    bool has_service = strlen(whole_service) == service.len && run_scope(id, 1) != 0;

    if (!*id_start)
        return NULL;
    return address_of("run", NULL,
                      CHANGES("id", id_start, "service", has_service ? whole_service : NULL));
}

/* A date is included whole, and a time is not. Dates before 1970 cannot be given. */
static void set_bound(GArray *parameters, GTimeZone *zone, int64_t ts_ns, bool is_end)
{
    bool is_date = ts_ns > NS_PER_DAY && period_at(zone, UNIT_DAY, ts_ns).from_ns == ts_ns;
    g_autofree char *text = is_date ? period_format(zone, "%F", ts_ns - is_end)
                                    : period_format(zone, "%FT%T%:z", ts_ns);

    if (ts_ns > NS_PER_DAY || is_end)
        parameters_set(parameters, is_end ? "until" : "since", text);
    else
        parameters_set(parameters, "since", "all");
}

/* Only the part within the view's range, so that the link leads to the amount that it shows. */
static void narrow_to_period(GArray *parameters, const struct ledger_reader *reader,
                             struct span period)
{
    set_bound(parameters, reader->zone, MAX(period.from_ns, reader->span.from_ns), false);
    set_bound(parameters, reader->zone, MIN(period.to_ns, reader->span.to_ns), true);
}

static char *link_to_period(const void *data, struct span period)
{
    const struct visit *visit = data;
    g_autoptr(GArray) parameters = parameters_copy(visit->parameters);

    narrow_to_period(parameters, visit->reader, period);
    return address_of("spend", parameters, CHANGES("compare", NULL));
}

void narrow_to_name(GArray *parameters, const char *dimension, sb_str name)
{
    g_autofree char *start = start_of(name);
    g_autofree char *starts_with = g_strconcat(dimension, STARTS_WITH, NULL);

    parameters_set(parameters, strlen(start) == name.len ? dimension : starts_with, start);
}

static char *link_to_row(const void *data, const struct breakdown *table, const struct cell *row)
{
    const struct visit *visit = data;
    g_autoptr(GArray) parameters = parameters_copy(visit->parameters);
    GTimeZone *zone = visit->page.zone;

    for (size_t place = 0; place < table->grouping.count; place++) {
        const struct by *by = &table->grouping.by[place];
        sb_str key = breakdown_key(table, row, place);
        enum unit unit = (enum unit)by->dimension;

        if (by->dimension == BY_RUN && key.len)
            return link_to_run(visit, key, names_text(table->reader->names, row->run.service));
        if (by->dimension <= BY_MONTH)
            narrow_to_period(parameters, table->reader, period_at(zone, unit, row->key.period));
        else
            narrow_to_name(parameters, by->name, key);
    }
    return address_of("spend", parameters, CHANGES("by", NULL));
}

const struct links console_links = {link_to_row, link_to_period, link_to_run};
