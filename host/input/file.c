#include "input/file.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"

#include <inttypes.h>

enum {
    HASH_PIECE = 256 << 10
};

static void log_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    g_autofree char *reason = refusal_text(refusal);

    log_line("%s:%" PRIu64 ": event refused: %s", ((struct input_file *)source)->reading.name, line,
             reason);
}

static uint64_t hash_plain(const struct input_file *file)
{
    g_autofree char *piece = g_malloc(HASH_PIECE);
    uint64_t hash = 0;

    for (uint64_t done = 0, len; done < file->reading.size; done += len) {
        len = MIN(file->reading.size - done, HASH_PIECE);
        if (!io_read_at(file->reading.fd, piece, len, file->text.start + done))
            return hash_random() | 1;
        hash = hash_64(piece, len, hash);
    }
    return hash | 1;
}

/* Gives what hash_plain() does for the same text, so a file is the same once it is compressed. */
static uint64_t hash_compressed(const struct input_file *file)
{
    g_autofree char *piece = g_malloc(HASH_PIECE);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file->text.fd);
    struct file_text text;
    ssize_t count = file_text_open(&text, path, NULL) ? 1 : -1;
    uint64_t hash = 0;

    for (size_t len; count > 0; hash = len > 0 ? hash_64(piece, len, hash) : hash) {
        for (len = 0; len < HASH_PIECE && count > 0; len += (size_t)MAX(count, 0))
            count = file_text_read(&text, piece + len, HASH_PIECE - len);
    }
    file_text_close(&text);
    return (count == 0 ? hash : hash_random()) | 1;
}

static uint64_t hash_whole(const struct input_file *file)
{
    if (file->text.size == 0)
        return hash_random() | 1;
    return file->text.decompressor ? hash_compressed(file) : hash_plain(file);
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
        file->whole_hash = hash_whole(file);
    record->key = (sb_key){file->chain ^ (has_time ? 0 : file->whole_hash), file->ordinal};
}

static void chain_keys(struct stream *stream, sb_str records)
{
    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len)
        chain_key((struct input_file *)stream, (struct record *)record);
}

bool input_file_open(struct input_file *file, const char *name, bool is_from_folder, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(name, NULL);

    *file = (struct input_file){.stream = {{log_refusal, stamp}, chain_keys}};
    session_start(&file->stream.source.session, path, is_from_folder);
    bool is_open = file_text_open(&file->text, name, error);
    file->reading = (struct reading){
        .stream = &file->stream,
        .name = file->text.name,
        .fd = file->text.fd,
        .size = file->text.decompressor ? 0 : file->text.size,
        .ends_stream = true,
        .read = file_text_read,
        .read_data = &file->text,
    };
    return is_open;
}

void input_file_close(struct input_file *file)
{
    file_text_close(&file->text);
    stream_clear(&file->stream);
}
