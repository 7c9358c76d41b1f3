#include "backup/copy.h"

#include "base/error.h"
#include "base/io.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static bool copy_bytes(int from, int to, uint64_t count)
{
    for (ssize_t sent = 1; count > 0 && sent > 0; count -= (uint64_t)sent) {
        if ((sent = sendfile(to, from, NULL, count)) < 0)
            return false;
    }
    return true;
}

bool copy_file(struct folders folders, const char *name, uint64_t most, GError **error)
{
    g_autofree char *from_path = g_build_filename(folders.from, name, NULL);
    g_autofree char *to_path = g_build_filename(folders.to, name, NULL);
    AUTO_FD from = open(from_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat info;

    /* A socket gives ENXIO. */
    if (from < 0 || fstat(from, &info) != 0)
        return errno == ENOENT || errno == ENXIO ||
               error_set_errno(error, "cannot read %s", from_path);
    if (!S_ISREG(info.st_mode))
        return true;
    AUTO_FD to = open(to_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to < 0 || !copy_bytes(from, to, MIN(most, (uint64_t)info.st_size)))
        return error_set_errno(error, "cannot copy %s to %s", from_path, to_path);
    futimens(to, (struct timespec[]){info.st_atim, info.st_mtim});
    return true;
}

bool copy_files(struct folders folders, bool (*is_wanted)(const char *name), GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folders.from, 0, error);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (is_wanted(name) && !copy_file(folders, name, UINT64_MAX, error))
            return false;
    }
    return listing != NULL;
}
