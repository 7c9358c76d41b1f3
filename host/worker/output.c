#include "worker/output.h"

#include "base/error.h"
#include "base/file_lock.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"
#include "follow/files.h"
#include "follow/rotation.h"
#include "worker/streams.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    VERSION_1_SAMPLE_BYTES = 128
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
             (errno == ENOENT && io_can_write_in(folder)))
        return true;
    return error_set_errno(error, "cannot write %s", path);
}

bool output_is_special(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && !S_ISREG(info.st_mode);
}

static int open_path(const char *path)
{
    bool is_special = output_is_special(path);

    if (standard_stream(path) >= 0)
        return streams_open(standard_stream(path));
    return open(path, (is_special ? O_WRONLY : O_RDWR) | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

bool output_open(sb_file *file, bool durable, GError **error)
{
    const char *path = file->mark.path;
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat info;

    file_lock_close(&file->fd);
    file->was_created = lstat(path, &info) != 0;
    if (file->was_created && !io_make_folder(folder))
        return error_set_errno(error, "cannot make the folder %s", folder);
    if ((file->fd = open_path(path)) < 0 || fstat(file->fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", display_name(file));
    file->is_regular = S_ISREG(info.st_mode);
    file->is_ours = file->is_regular && standard_stream(path) < 0;
    if (!file->is_ours)
        return true;
    file_lock_keep_from_forks(file->fd);
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another plugin instance is writing %s; give each its own file",
                         path);
    if (durable)
        io_sync_folder(folder);
    file->may_end_mid_line = true;
    return output_find_end(file, error);
}

bool output_find_end(sb_file *file, GError **error)
{
    struct stat info;

    if (fstat(file->fd, &info) != 0)
        return error_set_errno(error, "cannot read %s", file->mark.path);
    file->end = (uint64_t)info.st_size;
    file->mark.at = (struct file_point){info.st_ino, file->end, 0, MAX(file_modified_ns(&info), 1)};
    view_sample(&(struct view){file->fd}, file->end, &file->mark.at.sample);
    file->is_shared = false;
    return true;
}

bool output_has_point(struct view *view, const struct file_point *point)
{
    char ending[VERSION_1_SAMPLE_BYTES];
    size_t len = MIN(point->length, sizeof ending);

    if (point->modified_ns != 0)
        return view_has_sample(view, point->length, point->sample);
    return view_read(view, ending, len, point->length - len) == len &&
           hash_crc(0, ending, len) == point->sample;
}

bool output_has_moved(const sb_file *file)
{
    struct stat info;

    if (!file->is_ours)
        return false;
    if (stat(file->mark.path, &info) != 0 || info.st_ino != file->mark.at.inode)
        return true;
    return !file->unsynced && (uint64_t)info.st_size != file->mark.at.length;
}

/* Several workers may share a pipe, which keeps only short writes whole. */
static size_t whole_lines(const char *at, size_t left)
{
    const char *newline = left > PIPE_BUF ? memrchr(at, '\n', PIPE_BUF) : NULL;

    if (left > PIPE_BUF && !newline)
        newline = memchr(at, '\n', left);
    return newline ? (size_t)(newline - at) + 1 : left;
}

static bool write_to_stream(const sb_file *file, struct control *control)
{
    const GString *buffer = file->buffer;
    bool ok = true;

    for (size_t done = 0, len; ok && done < buffer->len; done += len) {
        len = whole_lines(buffer->str + done, buffer->len - done);
        /* `run` waits for a pager as any filter does. */
        if (control->orders.files.durable)
            control_set_phase(control, PHASE_OUTPUT);
        ok = io_write(file->fd, buffer->str + done, len);
    }
    control_set_phase(control, PHASE_HOST);
    return ok;
}

/* A last line without its newline is completed if it is the one that comes now, as
 * after a power cut. Any other is ended, so that it spoils no line of ours. */
static void join_to_last_line(sb_file *file)
{
    GString *buffer = file->buffer;
    size_t len = MIN(file->end, strcspn(buffer->str, "\n") + 1);
    g_autofree char *ending = g_malloc(len);

    file->may_end_mid_line = false;
    if (len == 0 || !io_read_at(file->fd, ending, len, file->end - len) || ending[len - 1] == '\n')
        return;
    const char *newline = memrchr(ending, '\n', len);
    const char *line = newline ? newline + 1 : ending;
    size_t line_len = (size_t)(ending + len - line);

    if (memcmp(line, buffer->str, line_len) == 0)
        g_string_erase(buffer, 0, (gssize)line_len);
    else
        g_string_prepend_c(buffer, '\n');
}

static void note_write(sb_file *file, struct note_place place)
{
    const GString *buffer = file->buffer;
    struct write_note note = {0};

    if (lseek(file->fd, 0, SEEK_END) != (off_t)file->end)
        file->is_shared = true;
    if (!file->is_shared) {
        note = (struct write_note){file->mark.at.inode, file->mark.at.length, file->end,
                                   file->end + buffer->len};
        memcpy(note.first_bytes, buffer->str, MIN(buffer->len, NOTED_BYTES));
    }
    file->end += buffer->len;
    /* If this fails, an earlier note stays, which accounts for less. */
    io_write_at(place.fd, &note, sizeof note, place.number * sizeof note);
}

bool output_write(sb_file *file, struct note_place place, struct control *control, GError **error)
{
    file->unsynced = true;
    if (file->may_end_mid_line)
        join_to_last_line(file);
    if (file->is_ours)
        note_write(file, place);
    if (!(file->is_regular ? io_write(file->fd, file->buffer->str, file->buffer->len)
                           : write_to_stream(file, control)))
        return error_set_errno(error, "cannot write %s", display_name(file));
    g_string_truncate(file->buffer, 0);
    return true;
}

bool output_sync(sb_file *file, bool durable, GError **error)
{
    bool is_due = file->is_ours && file->unsynced;

    file->unsynced = false;
    if (is_due && durable && fdatasync(file->fd) != 0)
        return error_set_errno(error, "cannot sync %s", file->mark.path);
    return !is_due || output_find_end(file, error);
}

static bool note_accounts_for(const struct write_note *note, int fd)
{
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    char bytes[NOTED_BYTES];

    if (size < note->start || size > note->end)
        return false;
    size_t len = MIN(size - note->start, sizeof bytes);
    return io_read_at(fd, bytes, len, note->start) && memcmp(bytes, note->first_bytes, len) == 0;
}

/* Opens the marked file under its own name or a rotation's. An inode can be used again, so check
 * the content. */
static int open_marked(const struct mark *mark)
{
    struct stat info;

    if (stat(mark->path, &info) == 0 && info.st_ino == mark->at.inode)
        return open(mark->path, O_RDWR | O_CLOEXEC);
    g_autoptr(GArray) rotations = rotation_list(mark->path, mark->at.inode, 0);

    for (guint i = 0; i < rotations->len; i++) {
        const struct rotation *rotation = &g_array_index(rotations, struct rotation, i);

        if (rotation->inode == mark->at.inode)
            return open(rotation->path, O_RDWR | O_CLOEXEC);
    }
    return -1;
}

void output_cut_to(const struct mark *mark, struct note_place place)
{
    struct write_note note;

    if (!io_read_at(place.fd, &note, sizeof note, place.number * sizeof note) ||
        note.inode != mark->at.inode || note.committed != mark->at.length)
        return;
    AUTO_FD fd = open_marked(mark);

    if (fd >= 0 && output_has_point(&(struct view){fd}, &mark->at) &&
        note_accounts_for(&note, fd) && ftruncate(fd, (off_t)mark->at.length) != 0)
        log_line("cannot cut %s back to its last commit: %s", mark->path, g_strerror(errno));
}
