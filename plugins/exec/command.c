#include "command.h"

#include "common/json_writer.h"

#include <stdbool.h>
#include <unistd.h>

static bool is_runnable(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
}

char *command_path_from(const char *folder, const char *name)
{
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

/* The PATH and the folder are the program's own, which g_find_program_in_path cannot be told. */
static char *search_path(const struct command *command, const char *name)
{
    const char *path = g_environ_getenv(command->environment, "PATH");
    g_auto(GStrv) entries = g_strsplit(path ? path : "/usr/local/bin:/usr/bin:/bin", ":", -1);

    for (char **entry = entries; *entry; entry++) {
        g_autofree char *folder = command_path_from(command->folder, *entry);
        g_autofree char *program = command_path_from(folder, name);

        if (is_runnable(program))
            return g_steal_pointer(&program);
    }
    return NULL;
}

static sb_status find_program(const sb_host *host, struct command *command)
{
    const char *name = command->arguments[0];
    g_autofree char *nearby = command_path_from(command->folder, name);

    command->program = strchr(name, '/') ? g_strdup(nearby) : search_path(command, name);
    if (!command->program && g_file_test(nearby, G_FILE_TEST_IS_REGULAR))
        return host->fail(host, SB_FAIL, "command: %s is not on the PATH; did you mean ./%s?", name,
                          name);
    if (!command->program)
        return host->fail(host, SB_FAIL, "command: %s is not on the PATH", name);
    if (!g_file_test(command->program, G_FILE_TEST_EXISTS))
        return host->fail(host, SB_FAIL, "command: %s does not exist", command->program);
    if (!is_runnable(command->program))
        return host->fail(host, SB_FAIL, "command: %s is not an executable file; try chmod +x",
                          command->program);
    return SB_OK;
}

/* Passed on as a plain argument, an operator would quietly do nothing of what was meant. */
static sb_status refuse_operators(const sb_host *host, const char *line)
{
    char quote = '\0';

    for (const char *at = line; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        else if (!quote && strchr("|&;<>`", *at))
            return host->fail(host, SB_FAIL,
                              "command: %c means nothing without a shell; quote it, or write "
                              "sh -c '...'",
                              *at);
    }
    return SB_OK;
}

static char **read_environment(const sb_host *host)
{
    const char *mode = host->option(host, "mode").text.ptr;
    char **environment = g_strdupv((char **)host->environment);
    const char *name;
    sb_value value;

    environment = g_environ_setenv(environment, "SIGNALBUS_EXEC", mode, true);
    for (size_t i = 0; (value = host->option_at(host, "env", i, &name)).kind != SB_VALUE_NULL; i++)
        environment = g_environ_setenv(environment, name, value.text.ptr, true);
    return environment;
}

sb_status command_read(const sb_host *host, struct command *command)
{
    const char *line = host->option(host, "command").text.ptr;
    g_autoptr(GError) error = NULL;
    int64_t margin_ms = MIN(host->timeout_ms / 5, 1000);

    *command = (struct command){
        .environment = read_environment(host),
        .folder = host->option(host, "folder").text.ptr,
        .patience_ms = host->timeout_ms - margin_ms,
        .last_words_ms = margin_ms / 3,
    };
    /* GLib's message would quote the line, which may hold a secret. */
    if (!g_shell_parse_argv(line, NULL, &command->arguments, &error))
        return host->fail(host, SB_FAIL, "command: %s",
                          error->code == G_SHELL_ERROR_EMPTY_STRING ? "expected a program"
                                                                    : "a quote is not closed");
    if (!g_file_test(command->folder, G_FILE_TEST_IS_DIR))
        return host->fail(host, SB_FAIL, "folder: %s is not a folder", command->folder);
    if (access(command->folder, X_OK) != 0)
        return host->fail(host, SB_FAIL, "folder: cannot enter %s: %s", command->folder,
                          g_strerror(errno));
    return refuse_operators(host, line) == SB_OK ? find_program(host, command) : SB_FAIL;
}

void command_clear(struct command *command)
{
    g_free(command->program);
    g_strfreev(command->arguments);
    g_strfreev(command->environment);
}

void command_note_closed_script(const sb_host *host, const struct command *command)
{
    for (char **word = command->arguments + 1; *word; word++) {
        g_autofree char *path = command_path_from(command->folder, *word);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) != 0)
            host->log(host, "command: cannot read %s: %s", path, g_strerror(errno));
    }
}

void command_add_line(const sb_host *host, GString *lines, const sb_event *event)
{
    struct json_writer json = {lines};

    json_begin_object(&json, NULL);
    json_put_members(&json, host->json(host, event, 0));
    json_put_event_key(&json, "signalbus_key", NULL, event->key);
    json_end_object(&json);
    json_end_line(&json);
}

sb_status command_blame_start(const sb_host *host, const struct command *command)
{
    bool about_interpreter = errno == ENOEXEC || errno == ENOENT;
    const char *cause = g_strerror(errno);

    return host->fail(host, SB_RETRY, "cannot start %s: %s%s", command->program, cause,
                      about_interpreter && is_runnable(command->program) ? "; check its #! line"
                                                                         : "");
}

sb_status command_blame_timeout(const sb_host *host, sb_status status)
{
    return host->fail(host, status, "the program was killed, as it gave no result within %gs",
                      (double)host->timeout_ms / 1000);
}
