#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const off_t AT_CURRENT = -1;

static bool transfer(int fd, char *data, size_t len, off_t offset, bool writing)
{
    for (size_t done = 0; done < len;) {
        char *at = data + done;
        ssize_t count;

        if (offset == AT_CURRENT)
            count = writing ? write(fd, at, len - done) : read(fd, at, len - done);
        else if (writing)
            count = pwrite(fd, at, len - done, offset + (off_t)done);
        else
            count = pread(fd, at, len - done, offset + (off_t)done);

        if (count == 0)
            errno = ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (errno == EAGAIN && writing)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool io_write(int fd, const void *data, size_t len)
{
    return transfer(fd, (char *)data, len, AT_CURRENT, true);
}

bool io_write_at(int fd, const void *data, size_t len, uint64_t offset)
{
    return transfer(fd, (char *)data, len, (off_t)offset, true);
}

bool io_read(int fd, void *data, size_t len)
{
    return transfer(fd, data, len, AT_CURRENT, false);
}

bool io_read_at(int fd, void *data, size_t len, uint64_t offset)
{
    return transfer(fd, data, len, (off_t)offset, false);
}

bool io_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

bool io_sync_folder(const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd >= 0 && fsync(fd) == 0;
}

bool io_make_folder(const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    g_autofree char *existing = g_strdup(folder);

    while (!g_file_test(existing, G_FILE_TEST_EXISTS) && strrchr(existing, '/') > existing)
        *strrchr(existing, '/') = '\0';
    if (g_mkdir_with_parents(path, 0700) != 0)
        return false;
    while (strlen(folder) > strlen(existing)) {
        *strrchr(folder, '/') = '\0';
        /* A folder that may be written but not read cannot be synced. */
        if (!io_sync_folder(folder) && errno != EACCES)
            return false;
    }
    return true;
}

bool io_can_write_in(const char *folder)
{
    g_autofree char *inside = g_build_filename(folder, ".", NULL);
    g_autofree char *parent = g_path_get_dirname(folder);
    struct stat link;

    if (access(inside, W_OK | X_OK) == 0)
        return true;
    /* No folder can be made in the place of a link that leads nowhere. */
    if (errno != ENOENT || lstat(folder, &link) == 0 || g_str_equal(parent, folder))
        return false;
    return io_can_write_in(parent);
}

uint64_t io_free_space(int fd)
{
    struct statvfs disk;

    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

void io_close(int *fd)
{
    int cause = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

void *io_shared_new(const char *name, size_t size, int *fd)
{
    void *memory = MAP_FAILED;

    *fd = memfd_create(name, MFD_CLOEXEC);
    if (*fd >= 0 && ftruncate(*fd, (off_t)size) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (memory != MAP_FAILED)
        return memory;
    io_close(fd);
    return NULL;
}
