#include "input/file_text.h"

#include "base/error.h"
#include "base/io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIPE_SIZE = 1 << 20
};

static void look_at_regular(struct file_text *file, uint64_t size)
{
    char magic[DECOMPRESSOR_MAGIC_SIZE];

    file->is_regular = file->has_begun = true;
    file->start = (uint64_t)lseek(file->fd, 0, SEEK_CUR);
    file->size = size - MIN(size, file->start);
    if (io_read_at(file->fd, magic, sizeof magic, file->start) &&
        decompressor_knows((sb_str){magic, sizeof magic}))
        file->decompressor = decompressor_new(file->fd, (sb_str){0});
}

bool file_text_open(struct file_text *file, const char *name, GError **error)
{
    bool is_stdin = g_str_equal(name, "-");
    struct stat info;

    *file = (struct file_text){
        .name = is_stdin ? "stdin" : name,
        .fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC),
    };
    if (file->fd < 0 || fstat(file->fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", file->name);
    /* A larger pipe lets its writer go on while we decode. */
    if (S_ISFIFO(info.st_mode))
        fcntl(file->fd, F_SETPIPE_SZ, PIPE_SIZE);
    if (S_ISREG(info.st_mode))
        look_at_regular(file, (uint64_t)info.st_size);
    return true;
}

void file_text_close(struct file_text *file)
{
    g_clear_pointer(&file->decompressor, decompressor_free);
    io_close(&file->fd);
}

/* A pipe shows what it holds only by giving it. No event is shorter than the magic. */
static ssize_t read_start(struct file_text *file, char *text, size_t len)
{
    size_t done = 0;

    for (ssize_t count = 1; count > 0 && done < MIN(len, DECOMPRESSOR_MAGIC_SIZE);) {
        count = TEMP_FAILURE_RETRY(read(file->fd, text + done, len - done));
        if (count < 0 && done == 0)
            return count;
        done += (size_t)MAX(count, 0);
        if (done > 0 && g_ascii_isspace(*text))
            break;
    }
    file->has_begun = true;
    if (!decompressor_knows((sb_str){text, done}))
        return (ssize_t)done;
    file->decompressor = decompressor_new(file->fd, (sb_str){text, done});
    return decompressor_read(file->decompressor, text, len);
}

ssize_t file_text_read(void *data, char *text, size_t len)
{
    struct file_text *file = data;

    if (!file->has_begun)
        return read_start(file, text, len);
    if (file->decompressor)
        return decompressor_read(file->decompressor, text, len);
    return TEMP_FAILURE_RETRY(read(file->fd, text, len));
}
