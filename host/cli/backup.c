#include "backup/backup.h"
#include "base/error.h"
#include "base/io.h"
#include "base/log.h"
#include "cli/client.h"
#include "config/config.h"
#include "config/private.h"

#include <fcntl.h>
#include <unistd.h>

static bool make_empty_folder(const char *path, GError **error)
{
    if (!io_make_folder(path))
        return error_set_errno(error, "cannot make %s", path);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);

    return listing && (!g_dir_read_name(listing) ||
                       error_set(error, "%s is not empty; give each backup a new folder", path));
}

/* Free it. */
static char *read_line(FILE *daemon, GError **error)
{
    g_autofree char *line = NULL;
    size_t size = 0;

    if (getline(&line, &size, daemon) > 0)
        return g_strndup(line, strcspn(line, "\n"));
    error_set(error, "the daemon stopped before the backup was done");
    return NULL;
}

static char *ask_for_head(FILE *daemon, GError **error)
{
    io_write(fileno(daemon), "\n", 1);
    return read_line(daemon, error);
}

/* One plugin's failure spoils nothing else. */
static bool back_up_plugins(const struct config *config, const char *folder, const char *state)
{
    g_autoptr(GPtrArray) sections = config_sections(config, "plugin");
    g_autofree char *parent = g_build_filename(folder, "plugins", NULL);
    g_autoptr(GError) mismatch = NULL;
    bool has_all = backup_check_sections(state, sections, &mismatch);

    if (mismatch)
        log_line("%s", mismatch->message);
    for (guint i = 0; i < sections->len; i++) {
        g_autoptr(GError) error = NULL;

        if (!backup_plugin(sections->pdata[i], parent, &error)) {
            log_line("%s; the backup lacks this plugin's own files", error->message);
            has_all = false;
        }
    }
    return has_all;
}

/* The copy gets its name last, so that half a backup is never taken for a whole one. */
static bool complete(const char *folder, const char *partial, GError **error)
{
    g_autofree char *whole = g_build_filename(folder, "state", NULL);
    AUTO_FD fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return (syncfs(fd) == 0 && rename(partial, whole) == 0 && fsync(fd) == 0) ||
           error_set_errno(error, "cannot complete %s", whole);
}

static bool back_up(FILE *daemon, const struct config *config, const char *folder, bool *has_all,
                    GError **error)
{
    g_autofree char *state_dir = read_line(daemon, error);
    g_autofree char *partial = g_build_filename(folder, "state.partial", NULL);
    struct folders state = {state_dir, partial};

    private_add_path(state_dir);
    if (!state_dir || !backup_positions(state, error))
        return false;
    *has_all = back_up_plugins(config, folder, partial);
    g_autofree char *head = ask_for_head(daemon, error);
    if (!head || !backup_journal(state, g_ascii_strtoull(head, NULL, 10), error))
        return false;
    /* An answer shows that the daemon has held the journal to the end. */
    g_autofree char *later_head = ask_for_head(daemon, error);
    return later_head && complete(folder, partial, error);
}

static int back_up_daemon(const struct invocation *invocation, const struct config *config)
{
    g_autoptr(GError) error = NULL;
    const char *folder = invocation->operands[0];
    int status = EXIT_DONE;
    bool has_all = false;
    FILE *daemon =
        client_start(invocation, (const char *[]){"backup", NULL}, EXIT_INCOMPLETE, &status);

    if (!daemon)
        return status;
    if (!make_empty_folder(folder, &error))
        status = cli_fail(EXIT_USAGE, error);
    else if (!back_up(daemon, config, folder, &has_all, &error))
        status = cli_fail(EXIT_INCOMPLETE, error);
    else if (!has_all)
        status = EXIT_INCOMPLETE;
    else
        printf("backed up to %s\n", folder);
    fclose(daemon);
    return status;
}

static int run_backup(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    struct config *config = config_load_lenient(invocation->config, &error);
    int status = config ? back_up_daemon(invocation, config) : cli_fail(EXIT_USAGE, error);

    config_free(config);
    return status;
}

const struct command command_backup = {
    .name = "backup",
    .operands = "DIR",
    .summary = "Copies a running daemon's state and ledgers, consistently, into a new folder.",
    .details = "Intake and the plugins go on meanwhile. The manual's operations page says how to "
               "restore it.",
    .run = run_backup,
    .least_operands = 1,
    .most_operands = 1,
};
