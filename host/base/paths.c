#include "base/paths.h"

#include "base/error.h"

char *paths_bundled(const char *name)
{
    g_autofree char *binary = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(binary ? binary : ".");
    g_autofree char *marker = g_build_filename(folder, "default.ini", NULL);
    const char *home = g_file_test(marker, G_FILE_TEST_EXISTS) ? "." : INSTALLED_HOME;
    g_autofree char *path = g_build_filename(folder, home, name, NULL);

    return g_canonicalize_filename(path, NULL);
}

bool paths_check_built(const char *path, GError **error)
{
    g_autofree char *note = g_strconcat(path, ".needs", NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *library = NULL;

    if (g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_get_contents(note, &library, NULL, NULL))
        return true;
    return error_set(error,
                     "%s was left out of this build, since %s was not found; install that "
                     "library's development package, and build signalbus again",
                     name, g_strchomp(library));
}
