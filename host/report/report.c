#include "report/report.h"

#include "ledger/schema.h"
#include "report/show.h"

#include <stdio.h>

enum {
    OVERVIEW_ROWS = 20,
    OVERVIEW_RUNS = 10,
    OVERVIEW_PERIODS = 35,
    RUNS_FOR_PEOPLE = 50,
};

void report_drain(GString *out, size_t least)
{
    if (out->len < least)
        return;
    fwrite(out->str, 1, out->len, stdout);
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

static void add_overview(struct report *report, const struct report_query *query)
{
    size_t limit = query->top ? query->top : query->is_for_people ? OVERVIEW_ROWS : 0;
    enum unit unit = report_unit(report, UNIT_DAY, OVERVIEW_PERIODS);

    ledger_runs(report->reader);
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

/* Starts a note with a count of things. */
static GString *note_count(sb_total count, const char *thing)
{
    GString *note = g_string_new(NULL);

    show_count(note, count);
    g_string_append_printf(note, " %s%s ", thing, count == 1 ? "" : "s");
    return note;
}

static void add_note(struct report *report, GString *note, const char *ending)
{
    g_ptr_array_add(report->notes, g_string_free(g_string_append(note, ending), false));
}

static void note_costs(struct report *report)
{
    const sb_total *sums = report->total->sums;
    const struct run_index *runs = report->reader->runs;

    if (sums[SUM_UNPRICED]) {
        GString *note = g_string_append(note_count(sums[SUM_UNPRICED], "unpriced call"), "with ");

        show_count(note, sums[SUM_UNPRICED_TOKENS]);
        add_note(report, note,
                 " tokens: the real spend is higher. Add a [price NAME] section, then run "
                 "`signalbus report --reprice`.");
    }
    if (sums[SUM_GUESSED])
        add_note(report, note_count(sums[SUM_GUESSED], "call"),
                 "with a guessed cost: the model's name, the usage or the rate is uncertain.");
    if (runs && runs->without_calls) {
        GString *note = note_count(runs->without_calls, "run");

        sb_text_puts(note, "with a total but no model calls: ");
        show_money(note, runs->own_totals, decimals_exact(runs->own_totals));
        add_note(report, note, " is shown by run, and is not counted as spend.");
    }
}

static void note_retention(struct report *report)
{
    int64_t before_ns = ledger_removed_before(report->reader);

    if (before_ns <= MAX(report->reader->span.from_ns, 0))
        return;
    g_autofree char *time = period_format(report->reader->zone, "%F %H:%M", before_ns);
    g_ptr_array_add(report->notes,
                    g_strdup_printf("Entries from before %s were removed by the ledger's retention,"
                                    " so totals that reach back further are too low.",
                                    time));
}

void report_read(struct report *report, struct ledger_reader *reader,
                 const struct report_query *query)
{
    static const struct cell nothing;
    bool limits_runs = query->is_for_people && grouping_has(&query->grouping, BY_RUN);

    *report = (struct report){
        .reader = reader,
        .is_overview = query->grouping.count == 0,
        .seen = ledger_extent(reader),
        .chapters = g_array_new(false, false, sizeof(struct chapter)),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    report->overall = breakdown_read(report->reader, (struct grouping){0}, 0);
    report->is_empty = report->overall->rows->len == 0;
    report->total = report->is_empty ? &nothing : breakdown_row(report->overall, 0);
    if (report->total->sums[SUM_RUNS] && !report->total->sums[SUM_CALLS])
        ledger_runs(report->reader);

    if (report->is_overview)
        add_overview(report, query);
    else
        add_chapter(report, "rows", NULL, query->grouping,
                    !query->top && limits_runs ? RUNS_FOR_PEOPLE : query->top);
    if (report->is_overview && (report->total->sums[SUM_UNPRICED] || !query->is_for_people))
        add_unpriced(report);
    note_retention(report);
    note_costs(report);
}

void report_clear(struct report *report)
{
    for (guint i = 0; i < report->chapters->len; i++) {
        g_free(g_array_index(report->chapters, struct chapter, i).title);
        breakdown_free(g_array_index(report->chapters, struct chapter, i).table);
    }
    g_array_unref(report->chapters);
    g_ptr_array_unref(report->notes);
    breakdown_free(report->overall);
}
