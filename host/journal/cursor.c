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
#define BODY_TYPE_1 "(aya(ayttu)may)"
/* The plugin's name, the marks, whether there is a state, the section, and each
 * mark's time and kept part. */
#define KEPT_TYPE "(xttuxttt)"
#define BODY_TYPE "(aya(ayttu)bta" KEPT_TYPE ")"

enum {
    FORMAT_VERSION = 2,
    LEAST_APPENDS = 16 << 10,
    ROOM_FOR_BODY = 4 << 10,
};

/* The state follows it, and then the body, a GVariant. */
struct stored {
    char magic[8];
    uint32_t version;
    uint32_t crc; /* Of the rest of this struct, and the body. */
    uint64_t generation;
    uint64_t body_size;
    struct progress progress;
    /* Version 1 ends here, and has the state in its body. */
    uint64_t state_size;
    uint64_t state_whole_size;
    uint64_t state_crc;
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
    *files = (struct cursor_files){{-1, -1}, -1, -1, folder != NULL};
    if ((folder && !io_make_folder(folder)) ||
        (files->slots[0] = open_in(folder, "cursor.0")) < 0 ||
        (files->slots[1] = open_in(folder, "cursor.1")) < 0 ||
        (files->aside = open_in(folder, "set-aside")) < 0 ||
        (files->writes = open_in(folder, "writes")) < 0 || (folder && !io_sync_folder(folder)))
        return error_set_errno(error, "cannot open the files in %s", folder ? folder : "memory");
    return true;
}

void cursor_files_remove(const char *folder)
{
    static const char *const names[] = {"cursor.0", "cursor.1", "set-aside", "writes"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);

        unlink(path);
    }
    rmdir(folder);
}

void cursor_files_close(struct cursor_files *files)
{
    io_close(&files->slots[0]);
    io_close(&files->slots[1]);
    io_close(&files->aside);
    io_close(&files->writes);
}

static size_t head_size(const struct stored *head)
{
    return head->version == 1 ? offsetof(struct stored, state_size) : sizeof *head;
}

static uint32_t checksum(const struct stored *head, const void *body)
{
    size_t covered = offsetof(struct stored, generation);
    uint32_t crc = hash_crc(0, (const char *)head + covered, head_size(head) - covered);

    return hash_crc(crc, body, head->body_size);
}

void saved_state_clear(struct saved_state *state)
{
    if (state->bytes)
        g_byte_array_unref(state->bytes);
    *state = (struct saved_state){0};
}

void saved_state_copy(struct saved_state *to, const struct saved_state *from)
{
    if (from->bytes)
        g_byte_array_ref(from->bytes);
    saved_state_clear(to);
    *to = *from;
}

uint64_t saved_state_limit(const struct saved_state *state)
{
    return state->whole_size + MAX(state->whole_size / 2, LEAST_APPENDS);
}

void cursor_set_state(struct cursor *cursor, const struct saved_state *state)
{
    uint64_t known = cursor->state.size;

    if (state->bytes != cursor->state.bytes) {
        known = 0;
        cursor->state_crc = 0;
        cursor->state_in_slot[0] = cursor->state_in_slot[1] = 0;
    }
    if (state->size > known)
        cursor->state_crc =
            hash_crc(cursor->state_crc, state->bytes->data + known, state->size - known);
    saved_state_copy(&cursor->state, state);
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
    saved_state_clear(&cursor->state);
    g_clear_pointer(&cursor->marks, g_array_unref);
}

static void unpack_1(struct cursor *cursor, GVariant *body)
{
    g_autoptr(GVariant) state = NULL;

    g_variant_get_child(body, 2, "m@ay", &state);
    if (!state)
        return;
    size_t size = g_variant_get_size(state);
    g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(g_variant_get_data_as_bytes(state));
    cursor_set_state(cursor, &(struct saved_state){bytes, size, size});
}

static void unpack_2(struct cursor *cursor, GVariant *body)
{
    g_autoptr(GVariantIter) parts = NULL;
    gboolean has_state = false;

    g_variant_get(body, "(^aya(ayttu)bta" KEPT_TYPE ")", NULL, NULL, &has_state, &cursor->section,
                  &parts);
    for (guint i = 0; i < cursor->marks->len; i++) {
        struct mark *mark = &g_array_index(cursor->marks, struct mark, i);
        struct kept_part *kept = &mark->kept;

        g_variant_iter_next(parts, KEPT_TYPE, &mark->at.modified_ns, &kept->start.inode,
                            &kept->start.length, &kept->start.sample, &kept->start.modified_ns,
                            &kept->count, &kept->passed, &kept->before_seq);
    }
    if (!has_state)
        saved_state_clear(&cursor->state);
}

static void unpack(struct cursor *cursor, const struct stored *head, GBytes *bytes)
{
    const GVariantType *type = G_VARIANT_TYPE(head->version == 1 ? BODY_TYPE_1 : BODY_TYPE);
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new_from_bytes(type, bytes, false));
    g_autoptr(GVariantIter) marks = NULL;
    struct mark mark = {0};

    cursor->generation = head->generation;
    cursor->progress = head->progress;
    g_free(cursor->plugin);
    g_variant_get_child(body, 0, "^ay", &cursor->plugin);
    g_variant_get_child(body, 1, "a(ayttu)", &marks);
    while (g_variant_iter_next(marks, "(^ayttu)", &mark.path, &mark.at.inode, &mark.at.length,
                               &mark.at.sample))
        g_array_append_val(cursor->marks, mark);
    if (head->version == 1)
        unpack_1(cursor, body);
    else
        unpack_2(cursor, body);
}

/* Gives a head of zeros if the file cannot hold a cursor. */
static bool read_head(struct stored *head, int fd, GError **error)
{
    struct stat info;

    *head = (struct stored){0};
    if (fstat(fd, &info) != 0 || !io_read_at(fd, head, MIN(sizeof *head, (size_t)info.st_size), 0))
        return error_set_errno(error, "cannot read the cursor");
    bool is_cursor = memcmp(head->magic, MAGIC, sizeof head->magic) == 0;
    if (is_cursor && head->version > FORMAT_VERSION)
        return error_set(error, "its cursor has format %u, and this signalbus reads format %d",
                         head->version, FORMAT_VERSION);
    if (head->version == 1)
        head->state_size = head->state_whole_size = head->state_crc = 0;

    uint64_t size = (uint64_t)info.st_size;
    if (!is_cursor || head->state_size > MIN(size, G_MAXUINT) || head->body_size > size ||
        head_size(head) + head->state_size + head->body_size > size)
        *head = (struct stored){0};
    return true;
}

/* Leaves the cursor empty unless the file is sound. */
static bool load_slot(struct cursor *cursor, const struct stored *head, int fd, GError **error)
{
    void *data = g_malloc(head->body_size);
    g_autoptr(GBytes) body = g_bytes_new_take(data, head->body_size);
    g_autoptr(GByteArray) state =
        g_byte_array_set_size(g_byte_array_new(), (guint)head->state_size);

    if (!io_read_at(fd, state->data, state->len, head_size(head)) ||
        !io_read_at(fd, data, head->body_size, head_size(head) + state->len))
        return errno == ENODATA || error_set_errno(error, "cannot read the cursor");
    cursor_set_state(cursor, &(struct saved_state){state, state->len, head->state_whole_size});
    if (head->crc != checksum(head, data) || head->state_crc != cursor->state_crc) {
        cursor_set_state(cursor, &(struct saved_state){0});
        return true;
    }
    unpack(cursor, head, body);
    cursor->state_in_slot[head->generation % 2] = head->state_size;
    return true;
}

bool cursor_load(struct cursor *cursor, const struct cursor_files *files, GError **error)
{
    struct stored heads[2];

    cursor_init(cursor);
    if (!read_head(&heads[0], files->slots[0], error) ||
        !read_head(&heads[1], files->slots[1], error))
        return false;
    int newer = heads[1].generation > heads[0].generation;
    for (int i = 0; i < 2 && cursor->generation == 0; i++) {
        int slot = newer ^ i;

        if (heads[slot].generation && !load_slot(cursor, &heads[slot], files->slots[slot], error))
            return false;
    }
    return true;
}

bool cursor_peek(struct cursor *cursor, const char *folder, GError **error)
{
    g_autofree char *first = g_build_filename(folder, "cursor.0", NULL);
    g_autofree char *second = g_build_filename(folder, "cursor.1", NULL);
    AUTO_FD first_fd = open(first, O_RDONLY | O_CLOEXEC);
    AUTO_FD second_fd = open(second, O_RDONLY | O_CLOEXEC);

    if (first_fd >= 0 && second_fd >= 0)
        return cursor_load(cursor, &(struct cursor_files){{first_fd, second_fd}}, error);
    int cause = errno;
    cursor_init(cursor);
    errno = cause;
    return cause == ENOENT || error_set_errno(error, "cannot read the cursor in %s", folder);
}

static GVariant *pack(const struct cursor *cursor)
{
    GVariantBuilder marks;
    GVariantBuilder parts;

    g_variant_builder_init(&marks, G_VARIANT_TYPE("a(ayttu)"));
    g_variant_builder_init(&parts, G_VARIANT_TYPE("a" KEPT_TYPE));
    for (guint i = 0; i < cursor->marks->len; i++) {
        const struct mark *mark = &g_array_index(cursor->marks, struct mark, i);
        const struct kept_part *kept = &mark->kept;

        g_variant_builder_add(&marks, "(^ayttu)", mark->path, mark->at.inode, mark->at.length,
                              mark->at.sample);
        g_variant_builder_add(&parts, KEPT_TYPE, mark->at.modified_ns, kept->start.inode,
                              kept->start.length, kept->start.sample, kept->start.modified_ns,
                              kept->count, kept->passed, kept->before_seq);
    }
    return g_variant_ref_sink(g_variant_new("(^aya(ayttu)bta" KEPT_TYPE ")", cursor->plugin, &marks,
                                            cursor->state.bytes != NULL, cursor->section, &parts));
}

/* Takes the room for appends now, so that a full disk does not stop them, and gives back
 * what a larger state took. Neither failure matters yet. */
static void fit_slot(int fd, const struct saved_state *state)
{
    off_t room = (off_t)(sizeof(struct stored) + saved_state_limit(state) + ROOM_FOR_BODY);

    if (lseek(fd, 0, SEEK_END) > 2 * room)
        (void)!ftruncate(fd, room);
    fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, room);
}

static bool write_state(const struct cursor *cursor, int fd, uint64_t present, bool is_on_disk)
{
    const struct saved_state *state = &cursor->state;

    if (present == state->size)
        return true;
    if (present == 0 && is_on_disk)
        fit_slot(fd, state);
    return io_write_at(fd, state->bytes->data + present, state->size - present,
                       sizeof(struct stored) + present);
}

bool cursor_save(struct cursor *cursor, const struct cursor_files *files, GError **error)
{
    g_autoptr(GVariant) body = pack(cursor);
    const void *data = g_variant_get_data(body);
    struct stored head = {
        .magic = MAGIC,
        .version = FORMAT_VERSION,
        .generation = cursor->generation + 1,
        .body_size = g_variant_get_size(body),
        .progress = cursor->progress,
        .state_size = cursor->state.size,
        .state_whole_size = cursor->state.whole_size,
        .state_crc = cursor->state_crc,
    };
    size_t slot = head.generation % 2;
    int fd = files->slots[slot];

    head.crc = checksum(&head, data);
    if (!write_state(cursor, fd, cursor->state_in_slot[slot], files->durable) ||
        !io_write_at(fd, data, head.body_size, sizeof head + head.state_size) ||
        !io_write_at(fd, &head, sizeof head, 0) || (files->durable && fdatasync(fd) != 0))
        return error_set_errno(error, "cannot save the cursor");
    cursor->state_in_slot[slot] = head.state_size;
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
