#include "journal/cursor.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"

#include <fcntl.h>
#include <signalbus/text.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "SBcursor"
/* The plugin's name, the marks, and the state if there is one. */
#define BODY_TYPE "(aya(ayttu)may)"

enum {
    FORMAT_VERSION = 1
};

/* A GVariant of BODY_TYPE follows it. */
struct stored {
    char magic[8];
    uint32_t version;
    uint32_t crc; /* Of all that follows. */
    uint64_t generation;
    uint64_t body_size;
    struct progress progress;
};

static int open_in(const char *folder, const char *name)
{
    if (!folder)
        return memfd_create(name, MFD_CLOEXEC);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

bool cursor_files_open(struct cursor_files *files, const char *folder, GError **error)
{
    g_autofree char *parent = folder ? g_path_get_dirname(folder) : NULL;

    *files = (struct cursor_files){{-1, -1}, -1, folder != NULL};
    if ((folder && g_mkdir_with_parents(folder, 0700) != 0) ||
        (files->slots[0] = open_in(folder, "cursor.0")) < 0 ||
        (files->slots[1] = open_in(folder, "cursor.1")) < 0 ||
        (files->aside = open_in(folder, "set-aside")) < 0 ||
        (folder && !(io_sync_folder(folder) && io_sync_folder(parent))))
        return error_set_errno(error, "cannot open the files in %s", folder ? folder : "memory");
    return true;
}

void cursor_files_close(struct cursor_files *files)
{
    io_close(&files->slots[0]);
    io_close(&files->slots[1]);
    io_close(&files->aside);
}

static uint32_t checksum(const struct stored *head, const void *body)
{
    size_t covered = offsetof(struct stored, generation);
    uint32_t crc = hash_crc(0, (const char *)head + covered, sizeof *head - covered);

    return hash_crc(crc, body, head->body_size);
}

static void mark_clear(void *mark)
{
    g_free(((struct mark *)mark)->path);
}

static void cursor_init(struct cursor *cursor)
{
    *cursor = (struct cursor){.plugin = g_strdup(""),
                              .marks = g_array_new(false, false, sizeof(struct mark))};
    g_array_set_clear_func(cursor->marks, mark_clear);
}

void cursor_clear(struct cursor *cursor)
{
    g_clear_pointer(&cursor->plugin, g_free);
    g_clear_pointer(&cursor->state, g_bytes_unref);
    g_clear_pointer(&cursor->marks, g_array_unref);
}

static void unpack(struct cursor *cursor, const struct stored *head, GBytes *bytes)
{
    g_autoptr(GVariant) body =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(BODY_TYPE), bytes, false));
    g_autoptr(GVariant) state = NULL;
    g_autoptr(GVariantIter) marks = NULL;
    struct mark mark;

    cursor_clear(cursor);
    cursor_init(cursor);
    cursor->generation = head->generation;
    cursor->progress = head->progress;
    g_free(cursor->plugin);
    g_variant_get(body, "(^aya(ayttu)m@ay)", &cursor->plugin, &marks, &state);
    while (g_variant_iter_next(marks, "(^ayttu)", &mark.path, &mark.inode, &mark.length,
                               &mark.ending_crc))
        g_array_append_val(cursor->marks, mark);
    cursor->state = state ? g_variant_get_data_as_bytes(state) : NULL;
}

/* Replaces the cursor if the file holds a sound and newer one. */
static bool load_slot(struct cursor *cursor, int fd, GError **error)
{
    struct stored head = {0};
    struct stat info;

    if (fstat(fd, &info) != 0 || !io_read_at(fd, &head, MIN(sizeof head, (size_t)info.st_size), 0))
        return error_set_errno(error, "cannot read the cursor");
    if (memcmp(head.magic, MAGIC, sizeof head.magic) != 0)
        return true;
    if (head.version > FORMAT_VERSION)
        return error_set(error, "its cursor has format %u, and this signalbus reads format %d",
                         head.version, FORMAT_VERSION);
    if ((size_t)info.st_size < sizeof head || head.body_size > (size_t)info.st_size - sizeof head ||
        head.generation <= cursor->generation)
        return true;

    void *data = g_malloc(head.body_size);
    g_autoptr(GBytes) body = g_bytes_new_take(data, head.body_size);
    if (!io_read_at(fd, data, head.body_size, sizeof head))
        return error_set_errno(error, "cannot read the cursor");
    if (head.crc == checksum(&head, data))
        unpack(cursor, &head, body);
    return true;
}

bool cursor_load(struct cursor *cursor, const struct cursor_files *files, GError **error)
{
    cursor_init(cursor);
    return load_slot(cursor, files->slots[0], error) && load_slot(cursor, files->slots[1], error);
}

static GVariant *pack(const struct cursor *cursor)
{
    GVariantBuilder marks;
    GVariant *state = NULL;

    g_variant_builder_init(&marks, G_VARIANT_TYPE("a(ayttu)"));
    for (guint i = 0; i < cursor->marks->len; i++) {
        const struct mark *mark = &g_array_index(cursor->marks, struct mark, i);

        g_variant_builder_add(&marks, "(^ayttu)", mark->path, mark->inode, mark->length,
                              mark->ending_crc);
    }
    if (cursor->state)
        state = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, cursor->state, true);
    return g_variant_ref_sink(g_variant_new("(^aya(ayttu)m@ay)", cursor->plugin, &marks, state));
}

bool cursor_save(struct cursor *cursor, const struct cursor_files *files, GError **error)
{
    g_autoptr(GVariant) body = pack(cursor);
    const void *data = g_variant_get_data(body);
    struct stored head = {
        MAGIC,           FORMAT_VERSION, 0, cursor->generation + 1, g_variant_get_size(body),
        cursor->progress};
    int fd = files->slots[head.generation % 2];

    head.crc = checksum(&head, data);
    if (!io_write_at(fd, data, head.body_size, sizeof head) ||
        !io_write_at(fd, &head, sizeof head, 0) || (files->durable && fdatasync(fd) != 0))
        return error_set_errno(error, "cannot save the cursor");
    cursor->generation++;
    return true;
}

uint64_t progress_oldest_needed(const struct progress *progress)
{
    uint64_t oldest = progress->live.offset;

    for (const struct span *span = progress->unseen; span < progress->unseen + UNSEEN_SPANS;
         span++) {
        if (span->wanted && !span_is_empty(span))
            oldest = MIN(oldest, span->at.offset);
    }
    return oldest;
}

void progress_add_unseen(struct progress *progress, struct span span)
{
    struct span *chosen = progress->unseen;

    if (span_is_empty(&span))
        return;
    for (struct span *other = chosen; other < progress->unseen + UNSEEN_SPANS; other++) {
        if (!span_is_empty(chosen) && (span_is_empty(other) || other->end < chosen->end))
            chosen = other;
    }
    *chosen = span;
}
