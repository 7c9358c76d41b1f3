#include "report/job.h"
#include "config/service.h"
#include "expr/host_filter.h"

#include "base/error.h"
#include "common/clock.h"
#include "common/suggest.h"
#include "common/zone.h"
#include "report/locate.h"

#include <unistd.h>

static const struct report_format formats[] = {
    {report_write_table, true},
    {report_write_json},
    {report_write_csv_and_log, .has_one_table = true},
    {report_write_html, true},
};
static const char *const format_names[] = {"table", "json", "csv", "html", NULL};

static struct {
    char *config;
    char *plugin;
    char *file;
    char **by;
    char **where;
    gboolean compare;
    char *run;
    char *service;
    char *since;
    char *until;
    char *timezone;
    char *format;
    int top;
    gboolean reprice;
    gboolean recompute;
    gboolean dry_run;
} given;

// clang-format off
static const GOptionEntry options[] = {
    {"config", 'c', 0, G_OPTION_ARG_FILENAME, &given.config, "The INI file (default: $SIGNALBUS_CONFIG or /etc/signalbus/signalbus.ini)", "FILE"},
    {"plugin", 0, 0, G_OPTION_ARG_FILENAME, &given.plugin, "Which ledger of the config, if it has several", "NAME"},
    {"file", 0, 0, G_OPTION_ARG_FILENAME, &given.file, "Read this ledger, not the config's", "FILE"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.by, "Group by any of model, agent, run, tool, service, provider, cost_source, labels.NAME, hour, day, week, month", "A,B"},
    {"where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.where, "Count only what passes a filter, such as 'labels.team == \"search\"'", "FILTER"},
    {"compare", 0, 0, G_OPTION_ARG_NONE, &given.compare, "Show the change from the period before --since, with its causes first", NULL},
    {"run", 0, 0, G_OPTION_ARG_FILENAME, &given.run, "List the steps of one run; a unique start of its id is enough", "ID"},
    {"service", 0, 0, G_OPTION_ARG_FILENAME, &given.service, "With --run: the service, if several have a run of that id", "NAME"},
    {"since", 0, 0, G_OPTION_ARG_STRING, &given.since, "From a date, a month, a time, today, yesterday, or a while ago such as 7d", "WHEN"},
    {"until", 0, 0, G_OPTION_ARG_STRING, &given.until, "Up to the same; a date or a month is included whole", "WHEN"},
    {"timezone", 0, 0, G_OPTION_ARG_STRING, &given.timezone, "The zone of days and times (default: [host] timezone)", "ZONE"},
    {"format", 0, 0, G_OPTION_ARG_STRING, &given.format, "table (the default), json, csv or html", "FORMAT"},
    {"top", 0, 0, G_OPTION_ARG_INT, &given.top, "Show only the N dearest rows", "N"},
    {"recompute", 0, 0, G_OPTION_ARG_NONE, &given.recompute, "First price the calls again with the config's prices, and store the result", NULL},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given.dry_run, "With --recompute: show what would change, and change nothing", NULL},
    {"reprice", 0, 0, G_OPTION_ARG_NONE, &given.reprice, "The same as --recompute, for unpriced calls only", NULL},
    {0},
};
// clang-format on

static bool read_options(int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) cause = NULL;

    g_set_prgname("signalbus report");
    g_option_context_set_summary(context, "Shows spend and reliability from the ledger.\n"
                                          "Without --by, it gives an overview.");
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return error_set(error, "%s; see `signalbus report --help`", cause->message);
    if (argc > 1)
        return error_set(error, "unexpected \"%s\"; see `signalbus report --help`", argv[1]);
    if (given.top < 0)
        return error_set(error, "--top: expected a number of rows");
    if (given.dry_run && !given.recompute && !given.reprice)
        return error_set(error, "--dry-run goes with --recompute; a report alone changes nothing");
    if (given.file && given.plugin)
        return error_set(error, "--file and --plugin both choose the ledger; give one");
    return true;
}

static bool check_question(GError **error)
{
    if (given.run && (given.by || given.where || given.compare))
        return error_set(error, "--run lists all of one run, with no --by, --where or --compare");
    if (given.run && !*given.run)
        return error_set(error, "--run: expected the id of a run");
    if (given.service && !given.run)
        return error_set(error,
                         "--service goes with --run; else write --where 'service == \"NAME\"'");
    if (given.compare && !given.since)
        return error_set(error, "--compare needs --since, such as --since 7d");
    if ((given.recompute || given.reprice) && (given.where || given.run))
        return error_set(error, "--recompute prices all calls between --since and --until, "
                                "with no --where or --run");
    return true;
}

static bool choose_format(struct report_job *job, GError **error)
{
    const char *name = given.format ? given.format : format_names[0];

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        job->format = &formats[i];
        if (g_ascii_strcasecmp(name, format_names[i]) == 0)
            return true;
    }
    g_autofree char *advice = suggest_advice(name, format_names);
    return error_set(error, "--format: unknown format \"%s\"; %s", name, advice);
}

static bool choose_grouping(struct report_job *job, GError **error)
{
    struct grouping *grouping = &job->query.grouping;
    enum unit unit;

    for (char **list = given.by; list && *list; list++) {
        if (!g_utf8_validate(*list, -1, NULL))
            return error_set(error, "--by: expected UTF-8");
        if (!grouping_parse(grouping, *list, error))
            return false;
    }
    if (given.compare && grouping_unit(grouping, &unit))
        return error_set(error, "--compare sets two periods side by side; leave %s out of --by",
                         unit_name(unit));
    if (grouping->count == 0 && job->format->has_one_table && !given.run)
        *grouping = grouping_of(given.compare ? "model,agent" : "day,model,agent");
    return true;
}

static bool choose_filter(struct report_job *job, GError **error)
{
    if (!given.where)
        return true;
    if (given.where[1])
        return error_set(error, "--where is given twice; join the two with \"and\"");
    host_offer_filters(&job->language);
    job->query.where = given.where[0];
    job->filter = ledger_filter_new(&job->language, given.where[0], error);
    g_prefix_error(error, "--where: ");
    return job->filter != NULL;
}

static bool read_when(const char *option, const char *text, GTimeZone *zone, struct span *span,
                      GError **error)
{
    return !text || period_parse(text, zone, span) ||
           error_set(error, "--%s: found \"%s\", expected " PERIOD_EXPECTED, option, text);
}

static bool choose_span(struct report_job *job, GError **error)
{
    struct span since = {0};
    struct span until = {.to_ns = INT64_MAX};

    job->zone = given.timezone ? zone_parse(given.timezone)
                : job->config  ? g_time_zone_ref(job->config->zone)
                               : g_time_zone_new_utc();
    if (!job->zone)
        return error_set(error, "--timezone: found \"%s\", expected " ZONE_EXPECTED,
                         given.timezone);
    if (!read_when("since", given.since, job->zone, &since, error) ||
        !read_when("until", given.until, job->zone, &until, error))
        return false;
    if (given.compare && since.from_ns < clock_wall_ns())
        until.to_ns = MIN(until.to_ns, clock_wall_ns());
    if (given.compare && until.to_ns == INT64_MAX)
        return error_set(error, "--compare: --since is in the future");
    job->span = (struct span){since.from_ns, until.to_ns};
    return since.from_ns < until.to_ns || error_set(error, "--since must come before --until");
}

/* A ledger that is named outright can be read without any config. */
static bool find_ledger(struct report_job *job, GError **error)
{
    g_autofree char *config = given.config ? g_strdup(given.config) : config_default_path();

    service_borrow_variables(config);
    if (!given.file || given.config || job->prices_again) {
        job->config = config_load_lenient(config, error);
        if (!job->config)
            return false;
    }
    job->path = given.file ? g_canonicalize_filename(given.file, NULL)
                           : locate_ledger(job->config, config, given.plugin, error);
    return job->path != NULL;
}

/* For a ledger that is named outright. The system's config may be closed to this user. */
static struct prices *load_default_prices(GError **error)
{
    g_autofree char *path = config_default_path();
    g_autofree char *fallback = config_default_path_for_run();
    struct config *config = config_load_lenient(access(path, R_OK) == 0 ? path : fallback, error);
    struct prices *prices = config ? prices_load(config, error) : NULL;

    config_free(config);
    return prices;
}

bool job_prepare(struct report_job *job, int argc, char **argv, GError **error)
{
    if (!read_options(argc, argv, error) || !check_question(error) || !choose_filter(job, error))
        return false;
    job->prices_again = given.recompute || given.reprice;
    job->cause = given.recompute ? REPRICE_ALL : REPRICE_UNPRICED;
    job->is_dry_run = given.dry_run;
    if (!choose_format(job, error) || !choose_grouping(job, error) || !find_ledger(job, error) ||
        !choose_span(job, error))
        return false;
    job->query.sink = stdout;
    job->query.top = (size_t)given.top;
    job->query.compares = given.compare;
    job->query.run = given.run;
    job->query.service = given.service;
    job->query.is_for_people = job->format->is_for_people;
    /* What is recorded can be reported without prices. */
    if (job->config)
        job->prices = prices_load(job->config, job->prices_again ? error : &job->prices_error);
    else
        job->prices = load_default_prices(&job->prices_error);
    return job->prices || !job->prices_again;
}

void job_clear(struct report_job *job)
{
    g_clear_pointer(&job->prices, prices_unref);
    g_clear_error(&job->prices_error);
    g_clear_pointer(&job->zone, g_time_zone_unref);
    ledger_filter_free(job->filter);
    g_free(job->path);
    config_free(job->config);
}
