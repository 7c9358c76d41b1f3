#include "daemon/follow.h"

#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/rotated.h"
#include "daemon/followed.h"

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
    SAVE_BYTES = 8 << 20,
};

struct follower {
    struct daemon *daemon;
    char *state_path;
    pthread_t thread;
    int stop_fd;
    int inotify_fd;
    GPtrArray *files; /* Oldest first, so that a rotated file is finished before its successor. */
    uint64_t unsaved_bytes;
    int64_t saved_ms;
    struct complaint complaint;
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

static void match_path(struct follower *follower, const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;

    if (fd < 0 && errno != ENOENT)
        log_complain(&follower->complaint, "cannot follow %s: %s", path, g_strerror(errno));
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return;
    struct followed *file = find_file(follower, &info);
    if (!file)
        g_ptr_array_add(follower->files, file = followed_new(path, g_steal_fd(&fd), &info));
    g_free(file->path);
    file->path = g_strdup(path);
    file->matched = true;
    watch_folder_of(follower, path);
}

static void search(struct follower *follower)
{
    struct policy *policy = daemon_policy(follower->daemon);

    for (guint i = 0; i < follower->files->len; i++)
        ((struct followed *)follower->files->pdata[i])->matched = false;
    for (char **pattern = policy->follow; *pattern; pattern++) {
        glob_t found = {0};

        watch_folder_of(follower, *pattern);
        glob(*pattern, GLOB_NOMAGIC, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            match_path(follower, found.gl_pathv[i]);
        globfree(&found);
    }
    policy_unref(policy);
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

/* Reads up to the next save, so that a busy file does not starve the others. True if there is more.
 */
static bool read_some(struct follower *follower, struct followed *file)
{
    for (size_t count = 1, total = 0; count > 0; total += count) {
        followed_verify(file);
        if ((file->unsaved || follower->unsaved_bytes >= SAVE_BYTES) && !save(follower))
            return false;
        if (total >= SAVE_BYTES || follower->daemon->stopping)
            return true;
        count = followed_step(file, follower->daemon->context.intake);
        follower->unsaved_bytes += count;
    }
    return false;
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
            followed_finish(file, follower->daemon->context.intake);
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

    while (!follower->daemon->stopping) {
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

struct follower *follower_start(struct daemon *daemon, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)followed_free);
    g_autofree char *state_path = g_build_filename(daemon->policy->state_dir, "followed", NULL);

    if (!followed_load(files, state_path, error))
        return NULL;
    struct follower *follower = g_new(struct follower, 1);
    *follower = (struct follower){
        .daemon = daemon,
        .state_path = g_steal_pointer(&state_path),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
        .files = g_steal_pointer(&files),
    };
    follower->thread = thread_start(follow, follower);
    return follower;
}

void follower_stop(struct follower *follower)
{
    if (!follower)
        return;
    eventfd_write(follower->stop_fd, 1);
    pthread_join(follower->thread, NULL);
    io_close(&follower->stop_fd);
    io_close(&follower->inotify_fd);
    g_ptr_array_unref(follower->files);
    g_free(follower->state_path);
    g_free(follower);
}
