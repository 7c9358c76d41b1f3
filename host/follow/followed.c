#include "follow/followed.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/rotated.h"
#include "common/clock.h"

#include <fcntl.h>
#include <unistd.h>

/* For each file: path, inode, generation, offset, lines, fingerprint, and whether in an array. */
#define ENTRY_TYPE "(ayttttub)"
#define ENTRY_FORMAT "(^ayttttub)"
#define MAGIC "SBfollow1\n"

enum {
    SAMPLE_BYTES = 512
};

static void log_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    source_log_refusal(((struct followed *)source)->path, line, refusal);
}

static void stamp(struct source *source, struct event *event, sb_str text, uint64_t offset)
{
    event->base.key = hash_128(&offset, sizeof offset, source->seed);
    event->traits |= EVENT_HAS_KEY | EVENT_DEDUPLICATE;
}

static void start_generation(struct followed *file)
{
    stream_clear(&file->stream);
    file->stream = (struct stream){.source = {log_refusal, stamp, hash_random()}};
    file->fingerprint = 0;
    file->unsaved = true;
    lseek(file->fd, 0, SEEK_SET);
}

struct followed *followed_new(const char *path, int fd, const struct stat *info)
{
    struct followed *file = g_new(struct followed, 1);

    *file = (struct followed){
        .path = g_strdup(path), .inode = info->st_ino, .fd = fd, .active_ms = clock_ms()};
    start_generation(file);
    return file;
}

void followed_free(struct followed *file)
{
    stream_clear(&file->stream);
    io_close(&file->fd);
    g_free(file->path);
    g_free(file);
}

static uint32_t fingerprint(const struct followed *file)
{
    uint64_t consumed = file->stream.source.consumed;
    size_t len = MIN(consumed, SAMPLE_BYTES);
    char sample[2 * SAMPLE_BYTES];

    if (!io_read_at(file->fd, sample, len, 0) ||
        !io_read_at(file->fd, sample + len, len, consumed - len))
        return ~file->fingerprint;
    return hash_crc(0, sample, 2 * len);
}

/* The start of an unfinished event must still be there too. */
static bool unread_is_intact(const struct followed *file)
{
    const GString *unread = file->stream.unread;
    size_t len = unread ? MIN(unread->len, SAMPLE_BYTES) : 0;
    char sample[SAMPLE_BYTES];

    return len == 0 ||
           (io_read_at(file->fd, sample, len, file->stream.source.consumed + unread->len - len) &&
            memcmp(sample, unread->str + unread->len - len, len) == 0);
}

void followed_verify(struct followed *file)
{
    if (fingerprint(file) != file->fingerprint || !unread_is_intact(file))
        start_generation(file);
}

/* Takes from `source` what a saved position holds. */
static void go_back_to(struct followed *file, const struct source *source, uint32_t fingerprint)
{
    stream_clear(&file->stream);
    file->stream.source = (struct source){log_refusal,
                                          stamp,
                                          source->seed,
                                          {source->framer.lines, source->framer.in_array},
                                          source->consumed};
    file->fingerprint = fingerprint;
    lseek(file->fd, (off_t)source->consumed, SEEK_SET);
}

/* How a file began when a step did. */
struct opening {
    char bytes[SAMPLE_BYTES];
    size_t len;
};

/* A full journal can hold a step up for so long that the file is rewritten under it. */
static bool begins_the_same(const struct reading *reading, void *data)
{
    const struct opening *opening = data;
    char now[SAMPLE_BYTES];

    return io_read_at(reading->fd, now, opening->len, 0) &&
           memcmp(now, opening->bytes, opening->len) == 0;
}

uint64_t followed_step(struct followed *file, struct appender *appender, uint64_t most,
                       GError **error)
{
    const struct source before = file->stream.source;
    uint32_t fingerprint_before = file->fingerprint;
    uint64_t position = before.consumed + stream_unread_size(&file->stream);
    struct stat info;

    if (fstat(file->fd, &info) != 0 || (uint64_t)info.st_size <= position)
        return 0;
    g_autofree char *path = g_strdup(file->path);
    struct opening opening = {.len = MIN((size_t)info.st_size, SAMPLE_BYTES)};
    struct reading reading = {&file->stream,
                              path,
                              file->fd,
                              MIN((uint64_t)info.st_size - position, most),
                              .gate = begins_the_same,
                              .gate_data = &opening};

    bool was_read = !io_read_at(file->fd, opening.bytes, opening.len, 0) ||
                    reading_run(&reading, appender, error);
    file->fingerprint = fingerprint(file);
    bool was_rewritten = !begins_the_same(&reading, &opening);
    bool is_synced = appender_wait(appender, was_read ? error : NULL);

    file->active_ms = clock_ms();
    if (was_rewritten)
        start_generation(file);
    else if (!is_synced)
        go_back_to(file, &before, fingerprint_before);
    return is_synced ? reading.done : 0;
}

void followed_finish(struct followed *file, struct appender *appender)
{
    appender_add(appender, stream_decode(&file->stream, appender->intake, (struct claim){0}, true));
    appender_wait(appender, NULL);
}

bool followed_save(const GPtrArray *files, const char *path, GError **error)
{
    g_autoptr(GString) content = g_string_new(MAGIC);
    GVariantBuilder entries;

    g_variant_builder_init(&entries, G_VARIANT_TYPE("a" ENTRY_TYPE));
    for (guint i = 0; i < files->len; i++) {
        const struct followed *file = files->pdata[i];
        const struct source *source = &file->stream.source;

        g_variant_builder_add(&entries, ENTRY_FORMAT, file->path, file->inode, source->seed,
                              source->consumed, source->framer.lines, file->fingerprint,
                              source->framer.in_array);
    }
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(&entries));
    g_autofree char *text = g_variant_print(all, false);
    g_string_append(content, text);
    return g_file_set_contents_full(path, content->str, (gssize)content->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

static struct followed *reopen(const char *path, uint64_t inode)
{
    g_autofree char *found = rotated_find(path, inode);
    AUTO_FD fd = found ? open(found, O_RDONLY | O_CLOEXEC) : -1;
    struct stat info;

    if (fd < 0 || fstat(fd, &info) != 0)
        return NULL;
    return followed_new(path, g_steal_fd(&fd), &info);
}

static void restore(GPtrArray *files, GVariant *entry)
{
    g_autofree char *path = NULL;
    struct followed saved = {0};
    struct source *source = &saved.stream.source;
    gboolean in_array;

    g_variant_get(entry, ENTRY_FORMAT, &path, &saved.inode, &source->seed, &source->consumed,
                  &source->framer.lines, &saved.fingerprint, &in_array);
    struct followed *file = reopen(path, saved.inode);
    if (!file)
        return;
    source->framer.in_array = in_array;
    go_back_to(file, source, saved.fingerprint);
    file->unsaved = false;
    /* Under another name and with other content, it is a stranger that was given the inode. */
    if (fingerprint(file) == file->fingerprint || !rotated_away(path, saved.inode))
        g_ptr_array_add(files, file);
    else
        followed_free(file);
}

bool followed_load(GPtrArray *files, const char *path, GError **error)
{
    g_autofree char *content = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &content, NULL, error))
        return false;
    g_autoptr(GVariant) all = g_str_has_prefix(content, MAGIC)
                                  ? g_variant_parse(G_VARIANT_TYPE("a" ENTRY_TYPE),
                                                    content + strlen(MAGIC), NULL, NULL, NULL)
                                  : NULL;
    if (!all)
        return error_set(error,
                         "%s is damaged or from a later release; delete it, and followed "
                         "files will be read from their start",
                         path);
    for (size_t i = 0; i < g_variant_n_children(all); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(all, i);

        restore(files, entry);
    }
    return true;
}
