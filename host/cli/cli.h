/* The commands, and what they share. */
#ifndef HOST_CLI_CLI_H
#define HOST_CLI_CLI_H

#include <glib.h>
#include <stdbool.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_INCOMPLETE = 1, /* Something was refused or not delivered. */
    EXIT_USAGE = 2,      /* Bad usage or config. */
};

struct invocation {
    const char *config; /* From -c, or the default. */
    char **operands;
};

struct command {
    const char *name;
    const char *operands; /* For the help. */
    const char *summary;
    const char *details;
    int (*run)(const struct invocation *invocation);
    unsigned least_operands;
    unsigned most_operands;
    const GOptionEntry *options; /* Besides -c. */
    bool passes_arguments_on;    /* They all become operands, unread. */
    bool starts_plugins;         /* So it does not borrow the variables of the packaged service. */
};

enum {
    ANY_NUMBER = 1 << 30
};

extern const struct command command_run, command_serve, command_check, command_plugins,
    command_new_plugin, command_emit, command_tail, command_status, command_reload, command_replay,
    command_restart, command_skip, command_backup, command_report, command_prices, command_explain,
    command_console, command_guard;

/* Runs the command that `argv` names, and returns the exit status. */
int cli_main(int argc, char **argv);

/* Becomes a program that is installed with the plugins. It returns only after logging why not. */
void cli_exec_bundled(const char *name, char **arguments);

/* Logs the error, and returns `status`. */
int cli_fail(int status, const GError *error);

#endif
