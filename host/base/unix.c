#include "base/unix.h"

#include "base/io.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* An address holds only 107 bytes, so the folder goes by its descriptor. */
static int attach(const char *path, bool listening)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *base = g_path_get_basename(path);
    AUTO_FD folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = folder_fd < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *generic = (const struct sockaddr *)&address;

    if (fd < 0)
        return -1;
    if ((size_t)g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s",
                           folder_fd, base) >= sizeof address.sun_path)
        errno = ENAMETOOLONG;
    else if (listening ? fchmod(fd, 0600) == 0 && bind(fd, generic, sizeof address) == 0 &&
                             listen(fd, SOMAXCONN) == 0
                       : connect(fd, generic, sizeof address) == 0)
        return fd;
    io_close(&fd);
    return -1;
}

int unix_connect(const char *path)
{
    return attach(path, false);
}

int unix_listen(const char *path)
{
    AUTO_FD probe = unix_connect(path);
    struct stat info;

    if (probe < 0 && errno == ECONNREFUSED && lstat(path, &info) == 0 && S_ISSOCK(info.st_mode))
        unlink(path);
    return attach(path, true);
}
