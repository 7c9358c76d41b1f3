#include "follow/follow.h"

#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/rotated.h"
#include "follow/followed.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    SEARCH_MS = 1000,        /* For folders that inotify cannot watch, or that do not exist yet. */
    SETTLE_US = 2000,        /* Lets a burst of writes become one batch. */
    ROTATED_WAIT_MS = 60000, /* A writer may go on with its old file for a while. */
    SAVE_MS = 1000,
    /* What a crash makes us read again has to be within the window of ids. */
    LEAST_SAVE_BYTES = 8 << 20,
    MOST_SAVE_BYTES = 64 << 20,
    SHORTEST_LINE = 16,
};

struct follower {
    struct appender appender;
    char *state_path;
    uint64_t save_bytes;
    pthread_t thread;
    atomic_bool is_stopping;
    _Atomic uint64_t file_count;
    struct claim descriptors;
    int stop_fd;
    int inotify_fd;
    GPtrArray *files; /* Oldest first, so that a rotated file is finished before its successor. */
    uint64_t unsaved_bytes;
    int64_t saved_ms;
    struct complaint complaint;

    pthread_mutex_t patterns_lock;
    char **patterns;
};

static void watch_folder_of(const struct follower *follower, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    inotify_add_watch(follower->inotify_fd, folder, IN_MODIFY | IN_CREATE | IN_MOVED_TO);
}

static struct followed *find_file(const struct follower *follower, const struct stat *wanted)
{
    struct stat info;

    for (guint i = 0; i < follower->files->len; i++) {
        struct followed *file = follower->files->pdata[i];

        if (file->inode == wanted->st_ino && fstat(file->fd, &info) == 0 &&
            info.st_dev == wanted->st_dev)
            return file;
    }
    return NULL;
}

/* Half of the descriptors stay for connections. */
static bool claim_descriptor(struct follower *follower, const char *path)
{
    struct claim *claim = &follower->descriptors;
    uint64_t wanted = follower->files->len + 1;

    if (wanted <= claim->quota->limit / 2 && claim_resize(claim, wanted))
        return true;
    log_complain(&follower->complaint,
                 "cannot follow %s: the daemon's limit on open files leaves no room for more",
                 path);
    return false;
}

static void match_path(struct follower *follower, const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;

    if (fd < 0 && errno != ENOENT)
        log_complain(&follower->complaint, "cannot follow %s: %s", path, g_strerror(errno));
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return;
    struct followed *file = find_file(follower, &info);
    if (!file && !claim_descriptor(follower, path))
        return;
    if (!file)
        g_ptr_array_add(follower->files, file = followed_new(path, g_steal_fd(&fd), &info));
    g_free(file->path);
    file->path = g_strdup(path);
    file->matched = true;
    watch_folder_of(follower, path);
}

static char **copy_patterns(struct follower *follower)
{
    LOCKED(&follower->patterns_lock);
    return g_strdupv(follower->patterns);
}

/* It also runs while the journal is full, so that no file is rotated away unseen. */
static void search(void *data)
{
    struct follower *follower = data;
    g_auto(GStrv) patterns = copy_patterns(follower);

    for (guint i = 0; i < follower->files->len; i++)
        ((struct followed *)follower->files->pdata[i])->matched = false;
    for (char **pattern = patterns; *pattern; pattern++) {
        glob_t found = {0};

        watch_folder_of(follower, *pattern);
        glob(*pattern, GLOB_NOMAGIC, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            match_path(follower, found.gl_pathv[i]);
        globfree(&found);
    }
    claim_resize(&follower->descriptors, follower->files->len);
    follower->file_count = follower->files->len;
}

static bool save(struct follower *follower)
{
    g_autoptr(GError) error = NULL;

    follower->saved_ms = clock_ms();
    if (!followed_save(follower->files, follower->state_path, &error)) {
        log_complain(&follower->complaint, "%s", error->message);
        return false;
    }
    follower->unsaved_bytes = 0;
    for (guint i = 0; i < follower->files->len; i++)
        ((struct followed *)follower->files->pdata[i])->unsaved = false;
    return true;
}

/* Reads up to the next save, so that a busy file does not starve the others.
 * True if there may be more. */
static bool read_some(struct follower *follower, struct followed *file)
{
    g_autoptr(GError) error = NULL;

    followed_verify(file);
    if ((file->unsaved || follower->unsaved_bytes >= follower->save_bytes) && !save(follower))
        return false;
    if (follower->is_stopping)
        return true;
    uint64_t most = follower->save_bytes - follower->unsaved_bytes;
    uint64_t count = followed_step(file, &follower->appender, most, &error);
    follower->unsaved_bytes += count;
    if (error && !follower->is_stopping)
        log_complain(&follower->complaint, "%s: %s", file->path, error->message);
    return count == most || file->unsaved;
}

/* A file that only the patterns have left keeps its position, in case they come back. */
static bool read_all(struct follower *follower)
{
    bool has_more = false;

    for (guint i = 0; i < follower->files->len; i++) {
        struct followed *file = follower->files->pdata[i];
        bool is_rotated = !file->matched && rotated_away(file->path, file->inode);

        if (file->matched || is_rotated)
            has_more |= read_some(follower, file);
        if (is_rotated && has_more)
            break;
        if (is_rotated && clock_ms() - file->active_ms > ROTATED_WAIT_MS) {
            followed_finish(file, &follower->appender);
            g_ptr_array_remove_index(follower->files, i--);
            follower->unsaved_bytes++;
        }
    }
    return has_more;
}

static void wait_for_change(const struct follower *follower)
{
    struct pollfd fds[] = {{follower->stop_fd, POLLIN}, {follower->inotify_fd, POLLIN}};
    char changes[4096];

    if (poll(fds, G_N_ELEMENTS(fds), SEARCH_MS) > 0 && fds[1].revents) {
        g_usleep(SETTLE_US);
        while (read(follower->inotify_fd, changes, sizeof changes) == sizeof changes)
            ;
    }
}

static void *follow(void *data)
{
    struct follower *follower = data;

    while (!follower->is_stopping) {
        search(follower);
        bool has_more = read_all(follower);
        if (follower->unsaved_bytes && clock_ms() - follower->saved_ms >= SAVE_MS)
            save(follower);
        if (!has_more)
            wait_for_change(follower);
    }
    if (follower->unsaved_bytes)
        save(follower);
    return NULL;
}

struct follower *follower_start(const struct follow_setup *setup, char **patterns, GError **error)
{
    struct follower *follower = g_new(struct follower, 1);
    uint64_t window = MIN(setup->dedup_window, MOST_SAVE_BYTES / SHORTEST_LINE);

    *follower = (struct follower){
        .appender = appender_new(setup->intake, INPUT_FILES),
        .state_path = g_build_filename(setup->state_dir, "followed", NULL),
        .save_bytes = MAX(window * SHORTEST_LINE, LEAST_SAVE_BYTES),
        .descriptors = {setup->descriptors},
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)followed_free),
        .patterns_lock = PTHREAD_MUTEX_INITIALIZER,
        .patterns = g_strdupv(patterns),
    };
    follower->appender.meanwhile = search;
    follower->appender.data = follower;
    if (!followed_load(follower->files, follower->state_path, error) ||
        !thread_try_start(&follower->thread, follow, follower, error))
        g_clear_pointer(&follower, follower_free);
    return follower;
}

void follower_set_patterns(struct follower *follower, char **patterns)
{
    LOCKED(&follower->patterns_lock);
    g_strfreev(follower->patterns);
    follower->patterns = g_strdupv(patterns);
}

uint64_t follower_file_count(const struct follower *follower)
{
    return follower->file_count;
}

void follower_stop(struct follower *follower)
{
    if (!follower)
        return;
    follower->is_stopping = true;
    eventfd_write(follower->stop_fd, 1);
    pthread_join(follower->thread, NULL);
}

void follower_free(struct follower *follower)
{
    if (!follower)
        return;
    io_close(&follower->stop_fd);
    io_close(&follower->inotify_fd);
    g_ptr_array_unref(follower->files);
    claim_release(&follower->descriptors);
    g_strfreev(follower->patterns);
    g_free(follower->state_path);
    g_free(follower);
}
