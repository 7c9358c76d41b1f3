#include "render/report.h"

#include "ledger/schema.h"
#include "render/notes.h"
#include "render/show.h"

enum {
    OVERVIEW_ROWS = 20,
    OVERVIEW_RUNS = 10,
    OVERVIEW_PERIODS = 35,
    RUNS_FOR_PEOPLE = 50,
    DRAIN_BYTES = 64 << 10,
};

void report_drain(const struct report *report, GString *out)
{
    if (!report->sink || out->len < DRAIN_BYTES)
        return;
    fwrite(out->str, 1, out->len, report->sink);
    g_string_truncate(out, 0);
}

enum unit report_unit(const struct report *report, enum unit finest, int64_t most)
{
    static const int64_t lengths_ns[] = {NS_PER_DAY / 24, NS_PER_DAY, 7 * NS_PER_DAY};
    enum unit unit = finest;

    while (unit < UNIT_MONTH &&
           (report->seen.to_ns - report->seen.from_ns) / lengths_ns[unit] >= most)
        unit++;
    return unit;
}

char *report_describe_span(const struct report *report)
{
    struct span asked = report->reader->span;
    GTimeZone *zone = report->reader->zone;
    bool has_start = asked.from_ns > 0;
    bool has_end = asked.to_ns < INT64_MAX;
    g_autofree char *from =
        period_format(zone, "%F %H:%M", has_start ? asked.from_ns : report->seen.from_ns);
    g_autofree char *to =
        period_format(zone, "%F %H:%M", (has_end ? asked.to_ns : report->seen.to_ns) - 1);
    const char *name = g_time_zone_get_identifier(zone);

    if (!report->is_empty || (has_start && has_end))
        return g_strdup_printf("%s to %s, %s", from, to, name);
    if (has_start || has_end)
        return g_strdup_printf("%s %s, %s", has_start ? "Since" : "Until", has_start ? from : to,
                               name);
    return g_strdup("All time");
}

static struct breakdown *add_chapter(struct report *report, const char *name, const char *title,
                                     struct grouping grouping, size_t limit)
{
    GString *text = g_string_new(title);

    for (size_t i = 0; !title && i < grouping.count; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                    ? "By "
                               : i + 1 == grouping.count ? " and "
                                                         : ", ",
                               grouping.by[i].name);
    struct chapter chapter = {name, g_string_free(text, false),
                              breakdown_read(report->reader, grouping, limit)};
    g_array_append_val(report->chapters, chapter);
    return chapter.table;
}

/* 0 for none. */
static size_t row_limit(const struct report_query *query)
{
    if (query->top)
        return query->top;
    return query->is_for_people ? OVERVIEW_ROWS : 0;
}

static void add_overview(struct report *report, const struct report_query *query)
{
    size_t limit = row_limit(query);
    enum unit unit = report_unit(report, UNIT_DAY, OVERVIEW_PERIODS);

    add_chapter(report, "models", NULL, grouping_of("model"), limit);
    add_chapter(report, "agents", NULL, grouping_of("agent"), limit);
    add_chapter(report, "tools", NULL, grouping_of("tool"), limit);
    add_chapter(report, "dearest_runs", "Dearest runs", grouping_of("run"),
                query->top ? query->top : OVERVIEW_RUNS);
    add_chapter(report, "periods", NULL, grouping_of(unit_name(unit)), 0);
}

/* They sort last among models, so the limit on that table would hide them first. */
static void add_unpriced(struct report *report)
{
    struct breakdown *table = add_chapter(report, "unpriced_models", "Models with unpriced calls",
                                          grouping_of("model"), 0);
    guint kept = 0;

    for (guint i = 0; i < table->rows->len; i++) {
        if (breakdown_row(table, i)->sums[SUM_UNPRICED])
            table->rows->pdata[kept++] = table->rows->pdata[i];
    }
    g_ptr_array_set_size(table->rows, (int)kept);
}

static void read_total(struct report *report)
{
    static const struct cell nothing;

    breakdown_free(report->overall);
    report->overall = breakdown_read(report->reader, (struct grouping){0}, 0);
    report->is_empty = report->overall->rows->len == 0;
    report->total = report->is_empty ? &nothing : breakdown_row(report->overall, 0);
}

static void add_listings(struct report *report, const struct report_query *query)
{
    g_ptr_array_add(report->listings,
                    listing_of_cost_notes(report->reader, report->total, row_limit(query)));
    if (query->recomputed)
        g_ptr_array_add(report->listings, listing_of_changes(query->recomputed));
}

void report_read(struct report *report, struct ledger_reader *reader,
                 const struct report_query *query)
{
    bool limits_runs = query->is_for_people && grouping_has(&query->grouping, BY_RUN);

    *report = (struct report){
        .reader = reader,
        .sink = query->sink,
        .is_overview = query->grouping.count == 0,
        .seen = ledger_extent(reader),
        .chapters = g_array_new(false, false, sizeof(struct chapter)),
        .listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    if (query->ledger_prices)
        ledger_use_prices(reader, query->ledger_prices);
    read_total(report);

    if (report->is_overview)
        add_overview(report, query);
    else
        add_chapter(report, "rows", NULL, query->grouping,
                    !query->top && limits_runs ? RUNS_FOR_PEOPLE : query->top);
    if (report->is_overview && (report->total->sums[SUM_UNPRICED] || !query->is_for_people))
        add_unpriced(report);
    add_listings(report, query);
    notes_add(report, query);
}

void report_clear(struct report *report)
{
    for (guint i = 0; i < report->chapters->len; i++) {
        g_free(g_array_index(report->chapters, struct chapter, i).title);
        breakdown_free(g_array_index(report->chapters, struct chapter, i).table);
    }
    g_array_unref(report->chapters);
    g_ptr_array_unref(report->listings);
    g_ptr_array_unref(report->notes);
    breakdown_free(report->overall);
}
