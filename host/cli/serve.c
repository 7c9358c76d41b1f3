#include "cli/cli.h"
#include "daemon/daemon.h"

static int run_serve(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return daemon_run(invocation->config, &error) ? EXIT_DONE : cli_fail(EXIT_USAGE, error);
}

const struct command command_serve = {
    .name = "serve",
    .summary = "Runs the daemon: events come by HTTP, OTLP, a Unix socket or followed files.",
    .details = "SIGHUP reloads the config. SIGTERM lets plugins finish for up to stop_timeout.",
    .run = run_serve,
};
