/* The commands that ask a running daemon to do something. */
#include "base/error.h"
#include "base/log.h"
#include "cli/client.h"
#include "common/period.h"
#include "common/quantity.h"
#include "config/config.h"

static gboolean as_json;
static gboolean history;
static char *since;
static char *on;
static char *when;
static int count;

static int run_status(const struct invocation *invocation)
{
    const char *words[] = {as_json ? "status-json" : "status", NULL};

    return client_command(invocation, words, 0, EXIT_INCOMPLETE);
}

const struct command command_status = {
    .name = "status",
    .summary = "Shows how the daemon and each plugin are doing.",
    .run = run_status,
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object"},
            {0},
        },
};

static int run_reload(const struct invocation *invocation)
{
    return client_command(invocation, (const char *[]){"reload", NULL}, 0, EXIT_USAGE);
}

const struct command command_reload = {
    .name = "reload",
    .summary = "Has the daemon read its config again, and waits for the result.",
    .details = "On any error the old config stays. Only plugins that changed are replaced.",
    .run = run_reload,
};

static int run_restart(const struct invocation *invocation)
{
    const char *words[] = {"restart", invocation->operands[0], NULL};

    return client_command(invocation, words, 0, EXIT_USAGE);
}

const struct command command_restart = {
    .name = "restart",
    .operands = "PLUGIN",
    .summary = "Starts one plugin again, with its code as it is now.",
    .details = "It keeps its position and its settings. If the new worker cannot start, the old "
               "build goes on.",
    .run = run_restart,
    .least_operands = 1,
    .most_operands = 1,
};

static int run_tail(const struct invocation *invocation)
{
    g_autofree char *operands = g_strjoinv(" ", invocation->operands);

    if ((when && *operands) || count < 0) {
        log_line("expected one filter, and a --count of 0 or more");
        return EXIT_USAGE;
    }
    const char *words[] = {"tail", on ? on : "", when ? when : operands, NULL};
    return client_command(invocation, words, count, EXIT_USAGE);
}

const struct command command_tail = {
    .name = "tail",
    .operands = "[FILTER]",
    .summary = "Prints events as they reach the daemon.",
    .details = "For example: signalbus tail 'cost_usd > 0.5 and labels.team == \"search\"'",
    .run = run_tail,
    .most_operands = ANY_NUMBER,
    .options =
        (const GOptionEntry[]){
            {"on", 0, 0, G_OPTION_ARG_STRING, &on, "Only these types, with commas between",
             "TYPES"},
            {"when", 0, 0, G_OPTION_ARG_STRING, &when, "The same as FILTER", "FILTER"},
            {"count", 'n', 0, G_OPTION_ARG_INT, &count, "Stop after this many events", "N"},
            {0},
        },
};

static bool read_since(const char *config_path, struct span *span, GError **error)
{
    int64_t age_ms;
    /* An age needs no zone, and so none of the variables that the zone's key may use. */
    g_autoptr(GTimeZone) zone = quantity_parse_ms(since, &age_ms)
                                    ? g_time_zone_new_utc()
                                    : config_find_zone(config_path, error);

    if (!zone)
        return false;
    if (!period_parse(since, zone, span))
        return error_set(error, "--since: found \"%s\", expected " PERIOD_EXPECTED, since);
    return true;
}

static int run_replay(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    struct span span = {0};

    if (since && !read_since(invocation->config, &span, &error))
        return cli_fail(EXIT_USAGE, error);
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, MAX(span.from_ns, 0));
    bool earlier = history || since;
    const char *words[] = {earlier ? "history" : "replay", invocation->operands[0],
                           earlier ? number : NULL, NULL};
    return client_command(invocation, words, 0, EXIT_USAGE);
}

const struct command command_replay = {
    .name = "replay",
    .operands = "PLUGIN",
    .summary = "Sends one plugin the events that were set aside, or its history.",
    .details = "It never sends an event that the plugin has acknowledged.",
    .run = run_replay,
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const GOptionEntry[]){
            {"history", 0, 0, G_OPTION_ARG_NONE, &history,
             "Send the kept events from before it was added, and those that were skipped"},
            {"since", 0, 0, G_OPTION_ARG_STRING, &since,
             "Only the history that arrived since: 24h, a date or a time", "WHEN"},
            {0},
        },
};

static int run_skip(const struct invocation *invocation)
{
    return client_command(invocation, (const char *[]){"skip", invocation->operands[0], NULL}, 0,
                          EXIT_USAGE);
}

const struct command command_skip = {
    .name = "skip",
    .operands = "PLUGIN",
    .summary = "Drops one plugin's backlog.",
    .details = "While the journal keeps those events, `replay --history` can still send them.",
    .run = run_skip,
    .least_operands = 1,
    .most_operands = 1,
};
