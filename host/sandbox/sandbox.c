#include "base/error.h"
#include "base/io.h"
#include "config/config.h"
#include "config/private.h"
#include "sandbox/internal.h"

static void watched_clear(void *watched)
{
    g_free(((struct watched *)watched)->path);
}

static bool open_rules(struct sandbox *sandbox, GError **error)
{
    sandbox->version = landlock_version();
    if (sandbox->version < LANDLOCK_WITH_SIGNALS)
        return section_error(sandbox->section, "isolation", error,
                             "isolation: the sandbox needs Linux 6.12 or later with Landlock, "
                             "which is %s",
                             sandbox->version ? "too old here"
                                              : "missing here, turned off, or blocked by a "
                                                "container or a unit's SystemCallFilter");
    sandbox->confinement.rules_fd = landlock_new_rules(sandbox->version);
    return sandbox->confinement.rules_fd >= 0 || error_set_errno(error, "cannot make the sandbox");
}

/* Otherwise the plugin would be denied a path that is listed, with the advice to list it. */
static bool check_can_be_made(const struct section *section, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_file_test(path, G_FILE_TEST_EXISTS) || io_can_write_in(folder))
        return true;
    return section_error(section, "allow_write", error, "allow_write: cannot make %s: %s", path,
                         g_strerror(errno));
}

static bool allow_listed(struct sandbox *sandbox, const struct settings *settings, GError **error)
{
    const struct section *section = sandbox->section;
    g_auto(GStrv) outputs =
        config_path_list(section, settings_get(settings, "allow_write").text.ptr);
    g_auto(GStrv) inputs = config_path_list(section, settings_get(settings, "allow_read").text.ptr);

    for (char **path = outputs; *path; path++) {
        if (!check_can_be_made(section, *path, error) ||
            !paths_allow_output(sandbox, "allow_write", *path, 0, error))
            return false;
    }
    for (char **path = inputs; *path; path++)
        paths_allow_input(sandbox, *path, 0);
    return network_allow(sandbox, settings_get(settings, "allow_connect").text.ptr, error);
}

struct sandbox *sandbox_new(const struct section *section, const struct settings *settings,
                            const char *plugin_path, bool makes_files, GError **error)
{
    struct sandbox *sandbox = g_new(struct sandbox, 1);

    *sandbox = (struct sandbox){
        .section = section,
        .confinement.rules_fd = -1,
        .makes_files = makes_files,
        .private_paths = private_paths(),
        .writable_folders = g_ptr_array_new_with_free_func(g_free),
        .made = g_ptr_array_new_with_free_func(g_free),
        .databases = g_ptr_array_new_with_free_func(g_free),
        .watched = g_array_new(false, false, sizeof(struct watched)),
        .connections = g_string_new(NULL),
    };
    g_array_set_clear_func(sandbox->watched, watched_clear);
    if (!open_rules(sandbox, error) || !allow_listed(sandbox, settings, error)) {
        sandbox_remove_made(sandbox);
        sandbox_free(sandbox);
        return NULL;
    }
    code_allow_system(sandbox);
    code_allow_library(sandbox, plugin_path);
    if (makes_files)
        temporary_make(sandbox);
    return sandbox;
}

char **sandbox_adapt_environment(const struct sandbox *sandbox, char **environment)
{
    /* With this, the C library looks names up over TCP, so that UDP can stay shut on any kernel. */
    g_autofree char *options =
        g_strjoin(" ", "use-vc", g_environ_getenv(environment, "RES_OPTIONS"), NULL);

    if (sandbox->temporary)
        environment = g_environ_setenv(environment, "TMPDIR", sandbox->temporary, true);
    return g_environ_setenv(environment, "RES_OPTIONS", options, true);
}

static bool is_standard_stream(const char *path)
{
    static const char *const names[] = {"-", "/dev/stdout", "/dev/stderr", NULL};

    return g_strv_contains(names, path);
}

static bool allow_value(struct sandbox *sandbox, const sb_option *option, const char *text,
                        const char *code_folder, GError **error)
{
    if (option->flags & SB_OPT_CODE)
        code_allow_command(sandbox, text, code_folder);
    else if (is_standard_stream(text))
        return true;
    else if (option->flags & SB_OPT_READ_ONLY)
        paths_allow_input(sandbox, text, option->flags);
    else
        return paths_allow_output(sandbox, option->name, text, option->flags, error);
    return true;
}

/* Where the relative paths in a command start. Free it. */
static char *find_code_folder(const struct sandbox *sandbox, const sb_option *options,
                              const struct settings *settings)
{
    for (const sb_option *option = options; option->name; option++) {
        if (g_str_equal(option->name, "folder") && section_find(sandbox->section, "folder"))
            return g_strdup(settings_get(settings, "folder").text.ptr);
    }
    return section_path(sandbox->section, ".");
}

bool sandbox_allow_options(struct sandbox *sandbox, const sb_option *options, GError **error)
{
    struct settings *settings = settings_read_some(sandbox->section, options, error);

    if (!settings)
        return false;
    g_autofree char *code_folder = find_code_folder(sandbox, options, settings);
    bool ok = true;

    for (const sb_option *option = options; ok && option->name; option++) {
        const char *text;

        for (size_t i = 0; ok && (text = settings_at(settings, option->name, i, NULL).text.ptr);
             i++)
            ok = allow_value(sandbox, option, text, code_folder, error);
    }
    settings_free(settings);
    return ok;
}

void sandbox_allow_journal(struct sandbox *sandbox, int fd)
{
    paths_allow_open(sandbox, fd, MAY_READ_FILE);
}

void sandbox_allow_backup(struct sandbox *sandbox, int fd)
{
    paths_allow_open(sandbox, fd, MAY_WRITE);
    /* Root may take the backup of a daemon that runs as another user. */
    sandbox->confinement.ignores_file_modes = true;
}

bool sandbox_finish(struct sandbox *sandbox, struct confinement *confinement, GError **error)
{
    errno = sandbox->cause;
    if (sandbox->cause)
        return error_set_errno(error, "cannot make the sandbox");
    *confinement = sandbox->confinement;
    sandbox->confinement.rules_fd = -1;
    return true;
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    temporary_remove(sandbox);
    io_close(&sandbox->confinement.rules_fd);
    g_strfreev(sandbox->private_paths);
    g_ptr_array_unref(sandbox->writable_folders);
    g_ptr_array_unref(sandbox->made);
    g_ptr_array_unref(sandbox->databases);
    g_array_unref(sandbox->watched);
    g_string_free(sandbox->connections, true);
    g_free(sandbox);
}
