#include "follow/files.h"

#include "base/io.h"
#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_OPEN = 64,
    MOST_PREDECESSORS = 100000, /* Of paths that never get another file. */
};

static guint hash_id(const void *id)
{
    return (guint)((const struct file_id *)id)->inode;
}

static gboolean ids_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_id)) == 0;
}

bool file_is(struct file_id id, const struct stat *info)
{
    return id.inode == info->st_ino && id.device == info->st_dev;
}

bool file_is_at(struct file_id id, const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && file_is(id, &info);
}

bool file_is_unchanged(const struct followed *file, const struct stat *info)
{
    return file->size == (uint64_t)info->st_size && file->modified_ns == file_modified_ns(info);
}

static void free_file(void *data)
{
    struct followed *file = data;

    io_close(&file->fd);
    g_free(file->path);
    g_free(file);
}

void files_init(struct files *files, struct quota *descriptors)
{
    *files = (struct files){
        .by_id = g_hash_table_new_full(hash_id, ids_equal, NULL, free_file),
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .displaced = g_hash_table_new(NULL, NULL),
        .vacated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .predecessors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .queue = g_ptr_array_new(),
        .descriptors = {descriptors},
        .unsaved = g_hash_table_new_full(hash_id, ids_equal, g_free, NULL),
    };
}

void files_clear(struct files *files)
{
    g_hash_table_unref(files->by_id);
    g_hash_table_unref(files->by_path);
    g_hash_table_unref(files->displaced);
    g_hash_table_unref(files->vacated);
    g_hash_table_unref(files->predecessors);
    g_ptr_array_unref(files->queue);
    g_queue_clear(&files->open);
    claim_release(&files->descriptors);
    g_hash_table_unref(files->unsaved);
}

void files_touch(struct files *files, const struct followed *file)
{
    g_hash_table_add(files->unsaved, g_memdup2(&file->id, sizeof file->id));
}

void files_vacate(struct files *files, const struct followed *file)
{
    struct predecessor left = {file->content ? file->content->seed : 0, file->modified_ns,
                               file->displaced_ms ? 0 : clock_ms()};

    g_hash_table_add(files->vacated, g_strdup(file->path));
    /* An editor's save may pass through an empty file. */
    if (file->role != ROLE_MATCHED ||
        (!file->content && g_hash_table_contains(files->predecessors, file->path)))
        return;
    if (g_hash_table_size(files->predecessors) >= MOST_PREDECESSORS)
        g_hash_table_remove_all(files->predecessors);
    g_hash_table_insert(files->predecessors, g_strdup(file->path), g_memdup2(&left, sizeof left));
}

static void displace(struct files *files, struct followed *file)
{
    if (!file || file->displaced_ms)
        return;
    g_hash_table_remove(files->by_path, file->path);
    g_hash_table_add(files->displaced, file);
    file->displaced_ms = clock_ms();
    files_vacate(files, file);
}

struct followed *files_place(struct files *files, struct file_id id, const char *path)
{
    struct followed *file = g_hash_table_lookup(files->by_id, &id);
    struct followed *before = g_hash_table_lookup(files->by_path, path);

    if (file && file == before)
        return file;
    displace(files, before);
    displace(files, file);
    if (!file) {
        file = g_new(struct followed, 1);
        *file = (struct followed){.id = id, .fd = -1};
        g_hash_table_insert(files->by_id, &file->id, file);
    }
    char *copy = g_strdup(path);
    g_free(file->path);
    file->path = copy;
    file->displaced_ms = 0;
    file->is_done = false;
    g_hash_table_remove(files->displaced, file);
    g_hash_table_insert(files->by_path, file->path, file);
    files_touch(files, file);
    return file;
}

/* A second name for a file changes nothing, unless it says more than the first. */
static bool stays_elsewhere(const struct followed *file, const char *path, enum role role)
{
    return file && !file->displaced_ms && role <= file->role && !g_str_equal(file->path, path) &&
           file_is_at(file->id, file->path);
}

struct followed *files_notice(struct files *files, const char *path, const struct stat *info,
                              enum role role)
{
    struct followed *before = g_hash_table_lookup(files->by_path, path);

    if (before && !(info && file_is(before->id, info)))
        displace(files, before);
    if (!info || role == ROLE_NONE)
        return NULL;
    struct file_id id = file_id_of(info);
    struct followed *file = g_hash_table_lookup(files->by_id, &id);

    if (!stays_elsewhere(file, path, role)) {
        file = files_place(files, id, path);
        if (role > file->role)
            file->is_done = false;
        file->role = role;
    }
    if (!file->is_done || !file_is_unchanged(file, info))
        files_enqueue(files, file);
    return file;
}

static int open_file(const struct followed *file)
{
    AUTO_FD fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;

    if (fd < 0 || (fstat(fd, &info) == 0 && file_is(file->id, &info)))
        return g_steal_fd(&fd);
    io_close(&fd);
    errno = ENOENT;
    return -1;
}

static void close_file(struct files *files, struct followed *file)
{
    io_close(&file->fd);
    g_queue_remove(&files->open, file);
    claim_resize(&files->descriptors, files->open.length);
}

/* Most descriptors stay for connections. A file that has unread lines keeps its own. */
static bool make_room(struct files *files)
{
    if (files->open.length >= MIN(MOST_OPEN, files->descriptors.quota->limit / 4)) {
        GList *oldest = files->open.head;

        while (oldest && !((struct followed *)oldest->data)->is_done)
            oldest = oldest->next;
        if (!oldest)
            return false;
        close_file(files, oldest->data);
    }
    return claim_resize(&files->descriptors, files->open.length + 1);
}

static void keep_open(struct files *files, struct followed *file)
{
    if (file->fd >= 0)
        g_queue_remove(&files->open, file);
    else if (file->role > ROLE_STRAY && make_room(files))
        file->fd = open_file(file);
    if (file->fd >= 0)
        g_queue_push_tail(&files->open, file);
    claim_resize(&files->descriptors, files->open.length);
}

void files_enqueue(struct files *files, struct followed *file)
{
    if (file->is_queued)
        return;
    file->is_queued = true;
    file->is_done = false;
    g_ptr_array_add(files->queue, file);
    keep_open(files, file);
}

struct view files_view(const struct followed *file)
{
    return view_open(file->fd >= 0 ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : open_file(file));
}

void file_let_go(struct followed *file)
{
    if (file->content && file->content->holder == file)
        file->content->holder = NULL;
    file->content = NULL;
    file->held = (struct point){0};
    file->is_presumed = file->is_doubtful = false;
}

void files_drop(struct files *files, struct followed *file)
{
    file_let_go(file);
    files_touch(files, file);
    if (file->fd >= 0)
        close_file(files, file);
    if (file->is_queued)
        g_ptr_array_remove(files->queue, file);
    if (!file->displaced_ms)
        g_hash_table_remove(files->by_path, file->path);
    g_hash_table_remove(files->displaced, file);
    g_hash_table_remove(files->by_id, &file->id);
}
