#include "config/trusted.h"

#include "base/error.h"
#include "base/io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int config_open_trusted(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;

    if (fd < 0 || fstat(fd, &info) != 0)
        error_set_errno(error, "cannot open %s", path);
    else if (!S_ISREG(info.st_mode))
        error_set(error, "%s is not a regular file", path);
    else if (info.st_mode & S_IWOTH)
        error_set(error, "%s is writable by anyone, who could run code as this user; run chmod o-w",
                  path);
    else
        return fd;
    io_close(&fd);
    return -1;
}

char *config_read_trusted(const char *path, size_t most_kib, GError **error)
{
    AUTO_FD fd = config_open_trusted(path, error);
    size_t room = (most_kib << 10) + 1;
    g_autofree char *text = g_malloc(room);
    size_t len = 0;
    ssize_t count = 0;

    if (fd < 0)
        return NULL;
    while (len < room && (count = read(fd, text + len, room - len)) > 0)
        len += (size_t)count;
    if (count < 0)
        error_set_errno(error, "cannot read %s", path);
    else if (len == room)
        error_set(error, "%s is larger than the limit of %zu KiB", path, most_kib);
    else if (!g_utf8_validate_len(text, len, NULL))
        error_set(error, "%s is not UTF-8 text; save it as UTF-8, not UTF-16 or binary", path);
    else
        return g_strndup(text, len);
    return NULL;
}
