#include "cli/client.h"

#include "base/io.h"
#include "base/log.h"
#include "base/unix.h"
#include "config/config.h"
#include "server/protocols.h"

FILE *client_connect(const struct invocation *invocation, int *status)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = config_find_socket(invocation->config, &error);
    int fd = path ? unix_connect(path) : -1;

    if (!path) {
        *status = cli_fail(EXIT_USAGE, error);
    } else if (fd < 0) {
        log_line("cannot reach the daemon at %s: %s; %s", path, g_strerror(errno),
                 errno == EACCES ? "run this as the daemon's user"
                                 : "is `signalbus serve` running with this config?");
        *status = EXIT_INCOMPLETE;
    }
    return fd < 0 ? NULL : fdopen(fd, "r");
}

static void send_words(int fd, const char *const *words)
{
    g_autoptr(GString) line = g_string_new(COMMAND_MARK);

    for (; *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);

        g_string_append_printf(line, "%s%c", g_strdelimit(quoted, "\n", ' '),
                               words[1] ? ' ' : '\n');
    }
    io_write(fd, line->str, line->len);
}

FILE *client_start(const struct invocation *invocation, const char *const *words, int refused,
                   int *status)
{
    FILE *daemon = client_connect(invocation, status);
    g_autofree char *line = NULL;
    size_t size = 0;

    if (!daemon)
        return NULL;
    send_words(fileno(daemon), words);
    if (getline(&line, &size, daemon) < 0) {
        log_line("the daemon gave no answer");
        *status = EXIT_INCOMPLETE;
    } else if (!g_str_equal(line, COMMAND_OK)) {
        log_line("%s", g_strchomp(line));
        *status = refused;
    } else {
        return daemon;
    }
    fclose(daemon);
    return NULL;
}

int client_command(const struct invocation *invocation, const char *const *words, int most_lines,
                   int refused)
{
    int status = EXIT_DONE;
    FILE *daemon = client_start(invocation, words, refused, &status);
    g_autofree char *line = NULL;
    size_t size = 0;

    if (!daemon)
        return status;
    while (getline(&line, &size, daemon) > 0 && fputs(line, stdout) >= 0 &&
           (most_lines == 0 || --most_lines > 0))
        ;
    fclose(daemon);
    return status;
}
