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
    HASH_PIECE = 256 << 10,
    PIPE_SIZE = 1 << 20
};

static void log_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    g_autofree char *reason = refusal_text(refusal);

    log_line("%s:%" PRIu64 ": event refused: %s", ((struct input_file *)source)->reading.name, line,
             reason);
}

static uint64_t hash_whole(const struct input_file *file)
{
    g_autofree char *piece = g_malloc(HASH_PIECE);
    uint64_t hash = 0;

    for (uint64_t done = 0, len; done < file->reading.size; done += len) {
        len = MIN(file->reading.size - done, HASH_PIECE);
        if (!io_read_at(file->reading.fd, piece, len, file->start + done))
            return hash_random() | 1;
        hash = hash_64(piece, len, hash);
    }
    return hash | 1;
}

/* Only the first half of the work, since events are not stamped in order. */
static void stamp(struct source *source, struct event *event, sb_str text, uint64_t offset)
{
    event->base.key.high = hash_64(text.ptr, text.len, 0);
    event->traits |= EVENT_HAS_KEY;
}

static void chain_key(struct input_file *file, struct record *record)
{
    bool has_time = record->flags & SB_EVENT_TS_GIVEN;
    uint64_t link[] = {file->chain, record->key.high};

    file->chain = hash_64(link, sizeof link, 0);
    file->ordinal++;
    if (record->traits & EVENT_DEDUPLICATE)
        return;
    if (!has_time && !file->whole_hash)
        file->whole_hash = file->reading.size ? hash_whole(file) : hash_random() | 1;
    record->key = (sb_key){file->chain ^ (has_time ? 0 : file->whole_hash), file->ordinal};
}

static void chain_keys(struct stream *stream, sb_str records)
{
    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len)
        chain_key((struct input_file *)stream, (struct record *)record);
}

bool input_file_open(struct input_file *file, const char *name, GError **error)
{
    bool is_stdin = g_str_equal(name, "-");
    struct stat info;

    *file = (struct input_file){
        .stream = {{log_refusal, stamp}, chain_keys},
        .reading.stream = &file->stream,
        .reading.ends_stream = true,
        .reading.name = is_stdin ? "stdin" : name,
        .reading.fd =
            is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC),
    };
    if (file->reading.fd < 0 || fstat(file->reading.fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", file->reading.name);
    /* A larger pipe lets its writer go on while we decode. */
    if (S_ISFIFO(info.st_mode))
        fcntl(file->reading.fd, F_SETPIPE_SZ, PIPE_SIZE);
    if (S_ISREG(info.st_mode)) {
        file->start = (uint64_t)lseek(file->reading.fd, 0, SEEK_CUR);
        file->reading.size = (uint64_t)info.st_size - MIN((uint64_t)info.st_size, file->start);
    }
    return true;
}

void input_file_close(struct input_file *file)
{
    io_close(&file->reading.fd);
    stream_clear(&file->stream);
}
