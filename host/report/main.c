/* The program behind `signalbus report`. */
#include "base/error.h"
#include "base/log.h"
#include "cli/cli.h"
#include "ledger/schema.h"
#include "price/reprice.h"
#include "render/show.h"
#include "report/job.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>

static bool check_one_run(const struct report *report, const struct report_query *query,
                          GError **error)
{
    const struct timeline *run = report->timeline;
    struct span span = report->reader->span;
    const char *id = query->run;
    g_autoptr(GString) list = g_string_new(NULL);

    if (!run || run->matches->len == 1)
        return true;
    if (run->matches->len == 0)
        return error_set(error, "no run's id starts with \"%s\"%s%s; `--by run` lists them", id,
                         query->service ? " in that service" : "",
                         span.from_ns > 0 || span.to_ns < INT64_MAX ? " between --since and --until"
                                                                    : "");
    for (guint i = 0; i < run->matches->len; i++) {
        const struct run_name *match = &g_array_index(run->matches, struct run_name, i);

        show_name(g_string_append(list, i ? ", " : ""), match->id, "id");
        if (match->service.len)
            show_name(g_string_append(list, " in the service "), match->service, "service");
    }
    return error_set(error, "several runs fit \"%s\", among them %s; %s", id, list->str,
                     "give more of the id, or --service");
}

/* One transaction gives every table the same entries, and holds up no writer. */
static bool print_report(const struct report_job *job, struct db *db,
                         const struct report_query *query, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct ledger_reader *reader = ledger_begin(db, job->zone, job->span);
    struct report report;

    ledger_use_filter(reader, job->filter);
    report_read(&report, reader, query);
    bool is_found = ledger_has_failed(reader) || check_one_run(&report, query, error);
    if (is_found && !ledger_has_failed(reader))
        job->format->write(&report, out);
    report_clear(&report);
    if (!ledger_end(reader, is_found ? error : NULL) || !is_found)
        return false;
    fwrite(out->str, 1, out->len, stdout);
    return true;
}

static void log_newly_priced(const struct repricing *work)
{
    g_autoptr(GString) line = g_string_new("calls priced: ");
    struct cost_change total = {0};

    for (size_t i = 0; i < sum_table_count(work->changes); i++) {
        const struct cost_change *change = sum_table_row(work->changes, i);

        total.calls += change->calls;
        total.new_picousd += change->new_picousd;
    }
    show_count(line, total.calls);
    show_exact_money(g_string_append(line, ", for "), total.new_picousd);
    show_count(g_string_append(line, "; still unpriced: "), work->still_unpriced);
    log_line("%s", line->str);
}

static bool reprice_and_print(const struct report_job *job, struct db *db,
                              struct report_query query, GError **error)
{
    struct repricing work = {db, query.ledger_prices, job->cause, job->span, job->is_dry_run};

    reprice_init(&work);
    bool ok = reprice_all(&work, error);
    if (job->cause == REPRICE_ALL || job->is_dry_run)
        query.recomputed = &work;
    else if (ok)
        log_newly_priced(&work);
    ok = ok && print_report(job, db, &query, error);
    reprice_clear(&work);
    return ok;
}

static const sb_model_call_complete *price(void *repricer, const sb_model_call_complete *call)
{
    return repricer_apply(repricer, call);
}

static bool work_on_ledger(const struct report_job *job, struct db *db, GError **error)
{
    struct report_query query = job->query;

    query.prices_error = job->prices_error;
    if (!job->prices)
        return print_report(job, db, &query, error);
    struct ledger_prices prices = {prices_digest(job->prices), price, repricer_new(job->prices)};
    query.prices = job->prices;
    query.age_warning = prices_age_warning;
    query.ledger_prices = &prices;
    bool ok = job->prices_again ? reprice_and_print(job, db, query, error)
                                : print_report(job, db, &query, error);
    repricer_free(prices.data);
    return ok;
}

static bool check_readable(const char *path, GError **error)
{
    if (access(path, R_OK) == 0)
        return true;
    if (errno != ENOENT)
        return error_set_errno(error, "cannot read %s", path);
    return error_set(
        error, "there is no ledger at %s yet; `signalbus run` or `signalbus serve` creates it",
        path);
}

static bool run(const struct report_job *job, GError **error)
{
    if (!check_readable(job->path, error))
        return false;
    struct db *db = schema_open(job->path, error);
    bool ok = db && work_on_ledger(job, db, error);

    g_clear_pointer(&db, db_close);
    if (!ok) {
        g_prefix_error(error, "%s: ", job->path);
        return false;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_set_errno(error, "cannot write the report");
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report_job job = {0};
    int status = EXIT_USAGE;

    setlocale(LC_CTYPE, "");
    if (job_prepare(&job, argc, argv, &error))
        status = run(&job, &error) ? EXIT_DONE : EXIT_INCOMPLETE;
    if (error)
        log_line("%s", error->message);
    job_clear(&job);
    return status;
}
