#include "common/rotated.h"

#include <glib.h>
#include <sys/stat.h>

bool rotated_away(const char *path, uint64_t inode)
{
    struct stat info;

    return stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_ino != inode;
}

char *rotated_find_by_prefix(const char *path, uint64_t inode, const char *prefix)
{
    if (!rotated_away(path, inode))
        return g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);

        if (g_str_has_prefix(name, prefix) && !rotated_away(other, inode))
            return g_steal_pointer(&other);
    }
    return NULL;
}

char *rotated_find(const char *path, uint64_t inode)
{
    g_autofree char *stem = g_path_get_basename(path);

    /* app.log becomes app.log.1, app.log-20270131 or app.1.log. */
    stem[strcspn(stem + 1, ".") + 1] = '\0';
    return rotated_find_by_prefix(path, inode, stem);
}
