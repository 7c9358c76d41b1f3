#include "worker/output.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"
#include "base/rotated.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENDING_BYTES = 128
};

static int standard_stream(const char *path)
{
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
        return STDOUT_FILENO;
    return g_str_equal(path, "/dev/stderr") ? STDERR_FILENO : -1;
}

static const char *display_name(const sb_file *file)
{
    return standard_stream(file->mark.path) == STDOUT_FILENO ? "stdout" : file->mark.path;
}

bool output_probe(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        errno = EISDIR;
    else if (standard_stream(path) >= 0 || access(path, W_OK) == 0 ||
             (errno == ENOENT && access(folder, W_OK | X_OK) == 0))
        return true;
    return error_set_errno(error, "cannot write %s", path);
}

/* 0 if the file is shorter than `length`. */
static uint32_t ending_crc(int fd, uint64_t length)
{
    char ending[ENDING_BYTES];
    size_t len = MIN(length, sizeof ending);

    return io_read_at(fd, ending, len, length - len) ? hash_crc(0, ending, len) : 0;
}

static int open_path(const char *path)
{
    struct stat info;
    bool is_special = stat(path, &info) == 0 && !S_ISREG(info.st_mode);

    if (standard_stream(path) >= 0)
        return fcntl(standard_stream(path), F_DUPFD_CLOEXEC, 0);
    return open(path, (is_special ? O_WRONLY : O_RDWR) | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

bool output_open(sb_file *file, bool durable, GError **error)
{
    const char *path = file->mark.path;
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat info;

    io_close(&file->fd);
    if ((file->fd = open_path(path)) < 0 || fstat(file->fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", display_name(file));
    file->is_regular = S_ISREG(info.st_mode);
    file->is_ours = file->is_regular && standard_stream(path) < 0;
    if (!file->is_ours)
        return true;
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another plugin instance is writing %s; give each its own file",
                         path);
    if (durable)
        io_sync_folder(folder);
    file->mark.inode = info.st_ino;
    file->mark.length = (uint64_t)info.st_size;
    file->mark.ending_crc = ending_crc(file->fd, file->mark.length);
    return true;
}

bool output_has_moved(const sb_file *file)
{
    struct stat info;

    return file->is_ours && (stat(file->mark.path, &info) != 0 || info.st_ino != file->mark.inode ||
                             (uint64_t)info.st_size != file->mark.length);
}

/* Several workers may share a pipe, which keeps only short writes whole. */
static size_t whole_lines(const char *at, size_t left)
{
    const char *newline = left > PIPE_BUF ? memrchr(at, '\n', PIPE_BUF) : NULL;

    if (left > PIPE_BUF && !newline)
        newline = memchr(at, '\n', left);
    return newline ? (size_t)(newline - at) + 1 : left;
}

bool output_write(sb_file *file, GError **error)
{
    const GString *buffer = file->buffer;

    file->unsynced = true;
    for (size_t done = 0, len; done < buffer->len; done += len) {
        len = buffer->len - done;
        if (!file->is_regular)
            len = whole_lines(buffer->str + done, len);
        if (!io_write(file->fd, buffer->str + done, len))
            return error_set_errno(error, "cannot write %s", display_name(file));
    }
    g_string_truncate(file->buffer, 0);
    return true;
}

bool output_sync(sb_file *file, bool durable, GError **error)
{
    struct stat info;

    if (file->is_ours && file->unsynced) {
        if ((durable && fdatasync(file->fd) != 0) || fstat(file->fd, &info) != 0)
            return error_set_errno(error, "cannot sync %s", file->mark.path);
        file->mark.length = (uint64_t)info.st_size;
        file->mark.ending_crc = ending_crc(file->fd, file->mark.length);
    }
    file->unsynced = false;
    return true;
}

void output_cut_to(const struct mark *mark)
{
    /* An empty mark has no content by which to tell its file from a stranger. */
    if (mark->length == 0 && rotated_away(mark->path, mark->inode))
        return;
    g_autofree char *path = rotated_find(mark->path, mark->inode);
    AUTO_FD fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

    if (fd >= 0 && (uint64_t)lseek(fd, 0, SEEK_END) > mark->length &&
        ending_crc(fd, mark->length) == mark->ending_crc && ftruncate(fd, (off_t)mark->length) != 0)
        log_line("cannot cut %s back to its last commit: %s", path, g_strerror(errno));
}
