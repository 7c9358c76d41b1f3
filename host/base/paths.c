#include "base/paths.h"

#include <glib.h>

char *paths_bundled(const char *name)
{
    g_autofree char *binary = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(binary ? binary : ".");
    g_autofree char *marker = g_build_filename(folder, "default.ini", NULL);
    const char *home = g_file_test(marker, G_FILE_TEST_EXISTS) ? "." : INSTALLED_HOME;
    g_autofree char *path = g_build_filename(folder, home, name, NULL);

    return g_canonicalize_filename(path, NULL);
}
