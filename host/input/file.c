#include "input/file.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HASH_PIECE = 256 << 10
};

static void log_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    g_autofree char *reason = refusal_text(refusal);

    log_line("%s:%" PRIu64 ": event refused: %s", ((struct input_file *)source)->name, line,
             reason);
}

static uint64_t hash_whole(const struct input_file *file)
{
    g_autofree char *piece = g_malloc(HASH_PIECE);
    uint64_t start = (uint64_t)lseek(file->fd, 0, SEEK_CUR) - file->read;
    uint64_t hash = 0;

    for (uint64_t done = 0, len; done < file->size; done += len) {
        len = MIN(file->size - done, HASH_PIECE);
        if (!io_read_at(file->fd, piece, len, start + done))
            return hash_random() | 1;
        hash = hash_64(piece, len, hash);
    }
    return hash | 1;
}

static void stamp(struct source *source, struct event *event, sb_str text, uint64_t offset)
{
    struct input_file *file = (struct input_file *)source;
    bool has_time = event->base.flags & SB_EVENT_TS_GIVEN;
    uint64_t link[] = {file->chain, hash_64(text.ptr, text.len, 0)};

    file->chain = hash_64(link, sizeof link, 0);
    if (!has_time && !file->whole_hash)
        file->whole_hash = file->size ? hash_whole(file) : hash_random() | 1;
    event->base.key = (sb_key){file->chain ^ (has_time ? 0 : file->whole_hash), ++file->ordinal};
    event->traits |= EVENT_HAS_KEY;
}

bool input_file_open(struct input_file *file, const char *name, GError **error)
{
    bool is_stdin = g_str_equal(name, "-");
    struct stat info;

    *file = (struct input_file){
        .stream.source = {log_refusal, stamp},
        .name = is_stdin ? "stdin" : name,
        .fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC),
    };
    if (file->fd < 0 || fstat(file->fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", file->name);
    if (S_ISREG(info.st_mode))
        file->size = (uint64_t)MAX(info.st_size - lseek(file->fd, 0, SEEK_CUR), 0);
    return true;
}

void input_file_close(struct input_file *file)
{
    io_close(&file->fd);
    stream_clear(&file->stream);
}

bool input_file_step(struct input_file *file, struct intake *intake, GError **error)
{
    /* Stopping at that size ends the job even if a plugin appends to this very file. */
    ssize_t count =
        stream_read(&file->stream, file->fd, file->size ? file->size - file->read : SIZE_MAX);

    if (count < 0)
        return errno == EAGAIN || error_set_errno(error, "cannot read %s", file->name);
    file->read += (size_t)count;
    file->ended = count == 0 || file->read == file->size;
    return stream_submit(&file->stream, intake, file->ended, error);
}
