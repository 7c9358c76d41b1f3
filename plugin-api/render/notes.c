#include "render/notes.h"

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

        sb_text_puts(note, " with ");
        show_count(note, sums[SUM_UNPRICED_TOKENS]);
        add_note(report, note, " tokens: the real spend is higher.");
    }
    if (sums[SUM_GUESSED])
        add_note(report, note_count(sums[SUM_GUESSED], "call"),
                 " with a guessed cost. After a cure, `signalbus report --recompute` corrects what "
                 "is recorded.");
    if (sums[SUM_BARE_RUNS]) {
        GString *note = note_count(sums[SUM_BARE_RUNS], "run");

        sb_text_puts(note, " with a total but no model calls: ");
        show_exact_money(note, sums[SUM_STATED_COST]);
        add_note(report, note, " is shown by run, and is not counted as spend.");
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
    if (query->prices_error && report->total->sums[SUM_UNPRICED])
        add_note(
            report,
            g_string_new("The prices cannot be read, so none was tried on the unpriced calls: "),
            "`signalbus check` says why.");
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
    if (query->recomputed)
        note_recomputing(report, query->recomputed);
}
