#include "cli/client.h"

static int run_console(const struct invocation *invocation)
{
    const char *words[] = {"page", "/console/link", NULL};

    return client_command(invocation, words, 0, EXIT_INCOMPLETE);
}

const struct command command_console = {
    .name = "console",
    .summary = "Prints a link that signs a browser in to the console.",
    .details = "The link works once, for five minutes. The config needs a [plugin console].",
    .run = run_console,
};
