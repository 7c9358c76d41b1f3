#include "render/notes.h"

#include "common/suggest.h"
#include "render/show.h"

static GString *note_count(sb_total count, const char *thing)
{
    GString *note = g_string_new(NULL);

    show_count_of(note, count, thing);
    return note;
}

static void add_note(struct report *report, GString *note, const char *ending)
{
    sb_text_puts(note, ending);
    g_ptr_array_add(report->notes, g_string_free(note, false));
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

static void note_costs(struct report *report)
{
    const sb_total *sums = report->total->sums;

    if (sums[SUM_UNPRICED]) {
        GString *note = note_count(sums[SUM_UNPRICED], "unpriced call");

        if (sums[SUM_UNPRICED_TOKENS])
            show_count_of(g_string_append(note, " with "), sums[SUM_UNPRICED_TOKENS], "token");
        add_note(report, note, ": the real spend is higher.");
    }
    if (sums[SUM_NO_USAGE])
        add_note(report, note_count(sums[SUM_NO_USAGE], "unpriced call"),
                 " for which no usage was sent, so that no price can help.");
    if (sums[SUM_GUESSED]) {
        GString *note = note_count(sums[SUM_GUESSED], "call");

        show_exact_money(g_string_append(note, " with a guessed cost, of "),
                         sums[SUM_GUESSED_COST]);
        add_note(report, note,
                 ". After a cure, `signalbus report --recompute` corrects what is recorded.");
    }
    if (sums[SUM_BARE_RUNS]) {
        GString *note = note_count(sums[SUM_BARE_RUNS], "run");

        sb_text_puts(note, " with a total but no model calls: ");
        show_exact_money(note, sums[SUM_STATED_COST]);
        add_note(report, note, " is shown as an own total, apart from the cost of calls.");
    }
}

static void note_prices(struct report *report, const struct report_query *query)
{
    if (!report->total->sums[SUM_CALLS])
        return;
    char *warning = query->prices
                        ? query->age_warning(query->prices, ledger_last_call_time(report->reader))
                        : NULL;
    if (warning)
        g_ptr_array_add(report->notes, warning);
    if (query->prices_error &&
        report->total->sums[SUM_UNPRICED] > report->total->sums[SUM_NO_USAGE])
        add_note(
            report,
            g_string_new("The prices cannot be read, so none was tried on the unpriced calls: "),
            "`signalbus check` says why.");
}

static void add_quoted(GString *note, const char *name)
{
    sb_text_puts(note, "\"");
    show_name(note, sb_str_of(name), "name");
    sb_text_puts(note, "\"");
    g_strdelimit(note->str, "`", '\'');
}

static void note_labels(struct report *report, const struct grouping *grouping)
{
    for (size_t place = 0; place < grouping->count; place++) {
        if (grouping->by[place].dimension != BY_LABEL)
            continue;
        const char *name = grouping->by[place].name + strlen(LABEL_PREFIX);
        if (ledger_has_label(report->reader, name))
            continue;
        g_auto(GStrv) names = ledger_label_names(report->reader);
        const char *meant = suggest_nearest(name, (const char *const *)names, NULL);
        GString *note = g_string_new("No entry has the label ");

        add_quoted(note, name);
        if (meant)
            add_quoted(g_string_append(note, "; did you mean "), meant);
        add_note(report, note, meant ? "?" : ".");
    }
}

static void note_earlier(struct report *report)
{
    struct ledger_reader *reader = report->reader;
    int64_t first_ns = ledger_first_time(reader);

    if (first_ns == INT64_MAX ||
        period_at(reader->zone, UNIT_DAY, first_ns).from_ns <= report->change->earlier.from_ns)
        return;
    g_autofree char *time = period_format(reader->zone, "%F %H:%M", first_ns);
    add_note(report, g_string_append(g_string_new("The ledger begins at "), time),
             ", so it does not hold all of the time before.");
}

static void note_recomputing(struct report *report, const struct repricing *work)
{
    if (sum_table_count(work->changes) == 0)
        add_note(report, g_string_new("Pricing the calls again changes no cost."), "");
    else if (work->is_dry_run)
        add_note(report, g_string_new("This was a dry run: the ledger is unchanged."), "");
}

void notes_add(struct report *report, const struct report_query *query)
{
    note_retention(report);
    note_costs(report);
    note_prices(report, query);
    note_labels(report, &query->grouping);
    if (report->reader->filter)
        note_labels(report, &report->reader->filter->reads);
    if (report->change)
        note_earlier(report);
    if (query->recomputed)
        note_recomputing(report, query->recomputed);
}
