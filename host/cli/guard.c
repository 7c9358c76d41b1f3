#include "cli/cli.h"

/* To a coding CLI, EXIT_USAGE would mean that the hook refuses. */
static int run_guard(const struct invocation *invocation)
{
    cli_exec_bundled("signalbus-guard", invocation->operands);
    return EXIT_INCOMPLETE;
}

const struct command command_guard = {
    .name = "guard",
    .summary = "A hook that stops a coding CLI when a budget or an alert says so.",
    .run = run_guard,
    .passes_arguments_on = true,
};
