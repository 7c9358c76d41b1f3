#include "cli/cli.h"

#include "base/log.h"
#include "base/paths.h"
#include "common/suggest.h"
#include "config/config.h"
#include "config/service.h"

#include <signal.h>
#include <signalbus/base.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &command_run,     &command_serve,   &command_check,  &command_plugins, &command_new_plugin,
    &command_emit,    &command_tail,    &command_status, &command_reload,  &command_restart,
    &command_replay,  &command_skip,    &command_backup, &command_report,  &command_prices,
    &command_explain, &command_console, &command_guard,
};

int cli_fail(int status, const GError *error)
{
    log_error("%s", error->message);
    return status;
}

void cli_exec_bundled(const char *name, char **arguments)
{
    g_autofree char *program = paths_bundled(name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;

    if (!paths_check_built(program, &error)) {
        log_line("%s", error->message);
        return;
    }
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    signal(SIGPIPE, SIG_DFL);
    execv(program, argv);
    log_line("cannot run %s: %s", program, g_strerror(errno));
}

static int print_help(FILE *out, int status)
{
    fputs("Usage: signalbus COMMAND [-c FILE] [ARGUMENTS]\n\n"
          "Hands AI-agent lifecycle events to the plugins that an INI file lists.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`signalbus COMMAND --help` tells more, and `signalbus --version` the version.\n"
          "Exit status: 0 done, 1 something was refused or not delivered, 2 bad usage or config.\n",
          out);
    return status;
}

static const struct command *find_command(const char *name)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(names[i] = commands[i]->name, name))
            return commands[i];
    }
    g_autofree char *advice = suggest_advice(name, names);
    log_line("unknown command \"%s\"; %s", name, advice);
    return NULL;
}

static int run_command(const struct command *command, char **arguments)
{
    g_autofree char *config = NULL;
    g_auto(GStrv) operands = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_strconcat("signalbus ", command->name, NULL);
    g_autofree char *about = g_strjoin("\n", command->summary, command->details, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    const GOptionEntry shared[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &config,
         command == &command_run
             ? "The INI file (default: $SIGNALBUS_CONFIG, or one that prints costs)"
             : "The INI file (default: $SIGNALBUS_CONFIG, or /etc/signalbus/signalbus.ini)",
         "FILE"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, command->operands},
        {0},
    };

    g_set_prgname(program);
    g_option_context_set_summary(context, about);
    g_option_context_add_main_entries(context, shared, NULL);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (!g_option_context_parse(context, &(int){(int)g_strv_length(arguments)}, &arguments,
                                &error)) {
        log_line("%s; see `%s --help`", error->message, program);
        return EXIT_USAGE;
    }
    operands = operands ? operands : g_new0(char *, 1);
    if (g_strv_length(operands) < command->least_operands ||
        g_strv_length(operands) > command->most_operands) {
        log_line("usage: %s [OPTION...] %s", program, command->operands ? command->operands : "");
        return EXIT_USAGE;
    }
    if (!config)
        config = command == &command_run ? config_default_path_for_run() : config_default_path();
    if (!command->starts_plugins)
        service_borrow_variables(config);
    return command->run(&(struct invocation){config, operands});
}

/* Lets -c FILE come before the command too. */
static void move_command_first(int argc, char **argv)
{
    if (argc > 3 && (g_str_equal(argv[1], "-c") || g_str_equal(argv[1], "--config"))) {
        char *name = argv[3];

        memmove(argv + 2, argv + 1, 2 * sizeof *argv);
        argv[1] = name;
    }
}

int cli_main(int argc, char **argv)
{
    static const char *const help[] = {"--help", "-h", "help", NULL};
    static const char *const version[] = {"--version", "-V", "version", NULL};

    move_command_first(argc, argv);
    if (argc < 2)
        return print_help(stderr, EXIT_USAGE);
    if (g_strv_contains(help, argv[1]))
        return print_help(stdout, EXIT_DONE);
    if (g_strv_contains(version, argv[1])) {
        printf("signalbus " SIGNALBUS_VERSION " (plugin ABI %d.%d)\n", SB_ABI_MAJOR, SB_ABI_MINOR);
        return EXIT_DONE;
    }
    const struct command *command = find_command(argv[1]);
    if (!command)
        return EXIT_USAGE;
    if (command->passes_arguments_on)
        return command->run(&(struct invocation){NULL, argv + 2});
    return run_command(command, argv + 1);
}
