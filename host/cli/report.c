/* `signalbus report` is a program of its own, so that the host links no SQLite. */
#include "base/log.h"
#include "base/paths.h"
#include "cli/cli.h"

#include <signal.h>
#include <unistd.h>

static int run_report(const struct invocation *invocation)
{
    g_autofree char *program = paths_bundled("signalbus-report");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)invocation->operands);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    signal(SIGPIPE, SIG_DFL);
    execv(program, argv);
    log_line("cannot run %s: %s", program, g_strerror(errno));
    return EXIT_USAGE;
}

const struct command command_report = {
    .name = "report",
    .summary = "Shows spend and reliability from the ledger.",
    .run = run_report,
    .passes_arguments_on = true,
};
