/* `signalbus report` is a program of its own, so that the host links no SQLite. */
#include "cli/cli.h"

static int run_report(const struct invocation *invocation)
{
    cli_exec_bundled("signalbus-report", invocation->operands);
    return EXIT_USAGE;
}

const struct command command_report = {
    .name = "report",
    .summary = "Shows spend and reliability from the ledger.",
    .run = run_report,
    .passes_arguments_on = true,
};
