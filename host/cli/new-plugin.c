#include "base/error.h"
#include "base/paths.h"
#include "cli/cli.h"
#include "worker/spec.h"

#include <stdio.h>
#include <sys/stat.h>

/* Copies the files of a bundled folder, with the plugin's name for each @NAME@ in them. */
static bool copy_folder(const char *bundled, const char *target, const char *name, GError **error)
{
    g_autofree char *source = paths_bundled(bundled);
    g_autoptr(GDir) listing = g_dir_open(source, 0, error);

    if (!listing)
        return false;
    if (g_mkdir_with_parents(target, 0777) != 0)
        return error_set_errno(error, "cannot make %s", target);
    for (const char *file; (file = g_dir_read_name(listing));) {
        g_autofree char *from = g_build_filename(source, file, NULL);
        g_autofree char *to = g_str_equal(file, "plugin.c")
                                  ? g_strdup_printf("%s/%s.c", target, name)
                                  : g_build_filename(target, file, NULL);
        g_autofree char *content = NULL;

        if (!g_file_get_contents(from, &content, NULL, error))
            return false;
        g_autoptr(GString) text = g_string_new(content);
        g_string_replace(text, "@NAME@", name, 0);
        if (!g_file_set_contents_full(to, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, error))
            return false;
    }
    return true;
}

static bool make_plugin(const char *folder, GError **error)
{
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *headers = g_build_filename(folder, "include", "signalbus", NULL);

    if (!spec_check_name(name, error))
        return false;
    if (mkdir(folder, 0777) != 0)
        return error_set_errno(error, "cannot make %s", folder);
    return copy_folder("template", folder, name, error) &&
           copy_folder("include/signalbus", headers, name, error);
}

static int run_new_plugin(const struct invocation *invocation)
{
    const char *folder = invocation->operands[0];
    g_autoptr(GError) error = NULL;

    if (!make_plugin(folder, &error))
        return cli_fail(EXIT_USAGE, error);
    printf("Made %s. To build and run it:\n\n"
           "    cd %s && make && signalbus run -c signalbus.ini events.jsonl\n",
           folder, folder);
    return EXIT_DONE;
}

const struct command command_new_plugin = {
    .name = "new-plugin",
    .operands = "NAME",
    .summary = "Starts a C plugin that builds, in a new folder.",
    .run = run_new_plugin,
    .least_operands = 1,
    .most_operands = 1,
};
