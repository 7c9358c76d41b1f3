#include "cli/cli.h"
#include "daemon/daemon.h"

static int run_serve(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    enum daemon_ending ending = daemon_run(invocation->config, &error);

    if (ending == DAEMON_STOPPED)
        return EXIT_DONE;
    return cli_fail(ending == DAEMON_BAD_CONFIG ? EXIT_USAGE : EXIT_INCOMPLETE, error);
}

const struct command command_serve = {
    .name = "serve",
    .starts_plugins = true,
    .summary = "Runs the daemon: events come by HTTP, OTLP, a Unix socket or followed files.",
    .details = "SIGHUP reloads the config. SIGTERM lets plugins finish for up to stop_timeout.",
    .run = run_serve,
};
