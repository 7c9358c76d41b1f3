#include "base/io.h"
#include "base/log.h"
#include "cli/as_daemon.h"
#include "cli/cli.h"
#include "daemon/daemon.h"
#include "follow/pattern.h"

#include <stdio.h>
#include <unistd.h>

static char *env_file;
static char *user;

static const GOptionEntry options[] = {
    {"env-file", 0, 0, G_OPTION_ARG_FILENAME, &env_file,
     "The daemon's NAME=value lines (default for the config in /etc: /etc/signalbus/env)", "FILE"},
    {"user", 0, 0, G_OPTION_ARG_STRING, &user,
     "The daemon's user, for root to check as (default: the owner of state_dir)", "USER"},
    {0},
};

static bool passes(bool ok, GError **error)
{
    if (!ok)
        log_line("%s", (*error)->message);
    g_clear_error(error);
    return ok;
}

static bool check_plugin(const struct section *section, const struct config *config,
                         const struct policy *policy, GError **error)
{
    struct spec *spec = spec_load(section, error);

    if (!spec)
        return false;
    spec->timezone = settings_get(config->host, "timezone").text.ptr;
    bool ok = blueprint_check_plugin(spec, policy, NULL, error);
    spec_free(spec);
    return ok;
}

/* A folder that is not there yet may be for systemd to make, so that is no error. */
static bool check_own_folder(const struct config *config, const char *key, const char *folder,
                             GError **error)
{
    if (io_can_write_in(folder))
        return true;
    const char *cause = g_strerror(errno);
    if (access(folder, F_OK) == 0 || errno != ENOENT)
        return section_error(config_section(config, "host"), key, error,
                             "%s: cannot write in %s: %s", key, folder, cause);
    log_line("%s: this user cannot make %s, so it must exist when the daemon starts", key, folder);
    return true;
}

static bool check_own_folders(const struct config *config, GError **error)
{
    const char *state_dir = settings_get(config->host, "state_dir").text.ptr;
    const char *socket = settings_get(config->host, "socket").text.ptr;
    g_autofree char *of_socket = socket ? g_path_get_dirname(socket) : NULL;

    return (!state_dir || check_own_folder(config, "state_dir", state_dir, error)) &&
           (!socket || check_own_folder(config, "socket", of_socket, error));
}

static void note_if_closed(const char *path)
{
    if (access(path, R_OK) != 0 && errno == EACCES)
        log_line("follow: cannot read %s: %s", path, g_strerror(errno));
}

static void note_closed_matches(const char *folder, void *pattern)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    note_if_closed(folder);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (pattern_matches(pattern, path))
            note_if_closed(path);
    }
}

static void pass_over(const char *folder, void *pattern)
{
}

/* The daemon starts all the same, and reads these once it may. */
static void note_closed_logs(const struct policy *policy)
{
    for (char **typed = policy->follow; *typed; typed++) {
        g_autofree char *pattern = pattern_canonical(*typed);

        pattern_walk(pattern, &(struct pattern_walk){note_closed_matches, pass_over, pattern});
    }
}

/* Goes on after an error, so that one run shows what is wrong with each section. */
static int check_config(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct config *config = config_load(path, &error);
    struct intake_rules rules;

    if (!config)
        return cli_fail(EXIT_USAGE, error);
    bool ok = passes(intake_rules_load(&rules, config, &error), &error);
    intake_rules_clear(&rules);
    struct policy *policy = policy_load(config, &error);
    ok &= passes(policy != NULL, &error);
    ok &= passes(check_own_folders(config, &error), &error);
    if (policy)
        note_closed_logs(policy);

    g_autoptr(GPtrArray) sections = config_sections(config, "plugin");
    for (guint i = 0; i < sections->len; i++)
        ok &= passes(check_plugin(sections->pdata[i], config, policy, &error), &error);
    if (ok)
        printf("%s: ok, %u plugin%s\n", path, sections->len, sections->len == 1 ? "" : "s");
    policy_unref(policy);
    config_free(config);
    return ok ? EXIT_DONE : EXIT_USAGE;
}

static int run_check(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *note = NULL;

    if (!as_daemon_take_environment(invocation->config, env_file, &error) ||
        !as_daemon_take_user(invocation->config, user, &note, &error))
        return cli_fail(EXIT_USAGE, error);
    int status = check_config(invocation->config);
    if (status != EXIT_DONE && note)
        log_line("%s", note);
    return status;
}

const struct command command_check = {
    .name = "check",
    .summary = "Validates the config, every plugin and its options.",
    .details = "It loads each plugin in a child and calls no init, so it changes nothing.",
    .run = run_check,
    .options = options,
};
