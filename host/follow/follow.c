/* The follower's thread, and the order of a round. */
#include "base/io.h"
#include "base/lock.h"
#include "follow/internal.h"
#include "follow/pattern.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

enum {
    SETTLE_US = 2000, /* Lets a burst of writes become one batch. */
    TICK_MS = 1000,
    SAVE_MS = 1000,
    MOST_SEARCHES = 8, /* In one round. */
    /* What a crash makes us read again has to be within the window of ids. */
    LEAST_STEP_BYTES = 8 << 20,
    MOST_STEP_BYTES = 64 << 20,
    SHORTEST_LINE = 16,
};

bool follower_save(struct follower *follower)
{
    g_autoptr(GError) error = NULL;

    deliver_settle(follower);
    follower->saved_ms = clock_ms();
    if (!statefile_save(&follower->statefile, &follower->known, &error)) {
        log_complain(&follower->complaint, "followed files wait: %s", error->message);
        return false;
    }
    follower->unsaved_bytes = 0;
    follower->must_save = false;
    return true;
}

void follower_refresh_outputs(struct follower *follower)
{
    if (follower->known.patterns->len == 0)
        return;
    g_auto(GStrv) paths = follower->setup.output_paths(follower->setup.data);

    outputs_refresh(&follower->known.outputs, paths);
}

/* The time that a file would get if it were written now. */
static int64_t file_system_ns(const char *folder)
{
    struct stat info;

    if (utimensat(AT_FDCWD, folder, NULL, 0) != 0 || stat(folder, &info) != 0)
        return clock_wall_ns();
    return file_modified_ns(&info);
}

static void drop_unnamed(struct follower *follower)
{
    struct followed *file;

    FOR_EACH_FOLLOWED (file, follower->known.files.by_id) {
        if (find_role(follower, file->path, NULL) == ROLE_NONE)
            files_drop(&follower->known.files, file);
    }
}

/* A content stays known when its pattern goes, in case that comes back. */
static void adopt_patterns(struct follower *follower, char **patterns, int64_t now_ns)
{
    bool any_removed = knowledge_set_patterns(&follower->known, patterns, now_ns);

    find_all(follower);
    if (any_removed)
        drop_unnamed(follower);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (!pattern_has_match(*pattern))
            log_info("follow: no file matches %s yet", *pattern);
    }
}

/* It also runs while the journal is full, so that no file is rotated away unseen. */
static void look_around(void *data)
{
    struct follower *follower = data;

    find_changes(follower);
    if (clock_ms() >= finder_next_scan_ms(&follower->finder))
        find_all(follower);
    follower->file_count = g_hash_table_size(follower->known.files.by_id);
}

static void take_queue(struct files *files, GPtrArray *taken)
{
    for (guint i = 0; i < files->queue->len; i++)
        ((struct followed *)files->queue->pdata[i])->is_queued = false;
    g_ptr_array_extend(taken, files->queue, NULL, NULL);
    g_ptr_array_set_size(files->queue, 0);
}

/* Files that go on as they were come first: a copy is then measured against all they have. */
static void recognise_all(struct follower *follower, const GPtrArray *files, guint first)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (guint i = first; i < files->len && !follower->is_stopping; i++) {
        if (!recognise_quickly(follower, files->pdata[i]))
            g_ptr_array_add(others, files->pdata[i]);
    }
    if (others->len > 0)
        follower_refresh_outputs(follower);
    for (guint i = 0; i < others->len && !follower->is_stopping; i++)
        recognise(follower, others->pdata[i]);
}

/* So that a rotated file is finished before its successor. */
static int oldest_first(const void *a, const void *b)
{
    const struct followed *first = *(struct followed *const *)a;
    const struct followed *second = *(struct followed *const *)b;

    if ((first->role == ROLE_MATCHED) != (second->role == ROLE_MATCHED))
        return first->role == ROLE_MATCHED ? 1 : -1;
    if (first->modified_ns != second->modified_ns)
        return first->modified_ns < second->modified_ns ? -1 : 1;
    return strcmp(first->path, second->path);
}

static bool deliver_and_look_ahead(struct follower *follower, struct followed *file)
{
    struct lookahead *ahead = lookahead_start(follower, file);
    bool is_delivered = deliver(follower, file);

    lookahead_finish(ahead);
    file->is_done = is_delivered && !file->is_queued;
    return is_delivered;
}

/* The seeds of the matching files' contents, each to its path. */
static GHashTable *list_contents(const struct follower *follower)
{
    GHashTable *paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    struct followed *file;

    FOR_EACH_FOLLOWED (file, follower->known.files.by_id) {
        if (file->role == ROLE_MATCHED && file->content && file->content->holder == file)
            g_hash_table_insert(paths, g_memdup2(&file->content->seed, sizeof(uint64_t)),
                                g_strdup(file->path));
    }
    return paths;
}

static void report_if_lost(void *seed, void *path, void *data)
{
    struct follower *follower = data;
    const struct content *content = g_hash_table_lookup(follower->known.catalog.by_seed, seed);

    if (!(content && content->holder) && !follower->is_stopping)
        log_complain(&follower->complaint,
                     "what %s held is not to be found; if lines were added to it while the "
                     "daemon was down, they are read once a pattern finds it",
                     (char *)path);
}

/* False if something has to wait, as for room on the disk. */
static bool run_round(struct follower *follower)
{
    struct files *files = &follower->known.files;
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GHashTable) before_start = g_steal_pointer(&follower->before_start);
    bool ok = true;

    follower->round++;
    search_displaced(follower);
    take_queue(files, taken);
    recognise_all(follower, taken, 0);
    /* A file may be truncated after a search. That must be searched for before the next save. */
    for (int i = 0; i < MOST_SEARCHES && g_hash_table_size(files->vacated) > 0; i++) {
        guint first = taken->len;

        search_vacated(follower);
        take_queue(files, taken);
        recognise_all(follower, taken, first);
    }
    if (before_start)
        g_hash_table_foreach(before_start, report_if_lost, follower);
    g_ptr_array_sort(taken, oldest_first);
    for (guint i = 0; i < taken->len && !follower->is_stopping; i++) {
        if (ok || !follower->must_save)
            ok &= deliver_and_look_ahead(follower, taken->pdata[i]);
    }
    /* The next round may as well overlap the sync. */
    if (ok && files->queue->len > 0)
        return true;
    return deliver_settle(follower) && ok;
}

static void wait_for_change(const struct follower *follower, bool is_held_up)
{
    struct pollfd fds[] = {{follower->wake_fd, POLLIN}, {follower->finder.inotify_fd, POLLIN}};
    int64_t wait_ms = finder_next_scan_ms(&follower->finder) - clock_ms();
    eventfd_t count;

    if (follower->known.files.queue->len > 0 && !is_held_up)
        return;
    poll(fds, G_N_ELEMENTS(fds), (int)CLAMP(wait_ms, 0, TICK_MS));
    if (fds[0].revents)
        eventfd_read(follower->wake_fd, &count);
    else if (fds[1].revents)
        g_usleep(SETTLE_US);
}

static void save_if_behind(struct follower *follower)
{
    follower_refresh_outputs(follower);
    unread_prune(follower);
    follower->saved_ms = clock_ms();
    if (statefile_is_behind(&follower->known))
        follower_save(follower);
}

static void *follow(void *data)
{
    struct follower *follower = data;

    while (!follower->is_stopping) {
        g_auto(GStrv) patterns = atomic_exchange(&follower->new_patterns, NULL);

        if (patterns)
            adopt_patterns(follower, patterns, file_system_ns(follower->known.state_dir));
        look_around(follower);
        bool ok = run_round(follower);
        if (follower->known.settings_are_unsaved || clock_ms() - follower->saved_ms >= SAVE_MS)
            save_if_behind(follower);
        wait_for_change(follower, !ok);
    }
    deliver_settle(follower);
    save_if_behind(follower);
    return NULL;
}

static char **canonical(char **patterns)
{
    char **copy = g_new0(char *, g_strv_length(patterns) + 1);

    for (size_t i = 0; patterns[i]; i++)
        copy[i] = pattern_canonical(patterns[i]);
    return copy;
}

/* The patterns' times are saved before the daemon says that it is ready. */
static bool load(struct follower *follower, char **patterns, GError **error)
{
    struct knowledge *known = &follower->known;

    if (!statefile_load(&follower->statefile, known, error))
        return false;
    bool is_migrating = known->migrated_ns && known->settings_are_unsaved;
    knowledge_relocate(known, follower->setup.state_dir, patterns);
    /* Before the first scan, which may find an inode under another name. */
    follower->before_start = list_contents(follower);
    follower->has_loss = known->catalog.unsurveyed->len > 0;
    follower->started_ns = file_system_ns(known->state_dir);
    adopt_patterns(follower, patterns, is_migrating ? known->migrated_ns : follower->started_ns);
    save_if_behind(follower);
    return true;
}

struct follower *follower_start(const struct follow_setup *setup, char **patterns, GError **error)
{
    struct follower *follower = g_new(struct follower, 1);
    uint64_t window = MIN(setup->dedup_window, MOST_STEP_BYTES / SHORTEST_LINE);
    g_auto(GStrv) plain = canonical(patterns);

    *follower = (struct follower){
        .setup = *setup,
        .statefile.path = g_build_filename(setup->state_dir, "followed", NULL),
        .appender = appender_new(setup->intake, INPUT_FILES),
        .unsynced = g_hash_table_new(NULL, NULL),
        .step_bytes = MAX(window * SHORTEST_LINE, LEAST_STEP_BYTES),
        .wake_fd = eventfd(0, EFD_CLOEXEC),
        .unread_lock = PTHREAD_MUTEX_INITIALIZER,
        .unread = g_ptr_array_new_with_free_func(g_free),
    };
    knowledge_init(&follower->known, setup->state_dir, setup->descriptors);
    finder_init(&follower->finder);
    follower->appender.meanwhile = look_around;
    follower->appender.data = follower;
    if (!load(follower, plain, error) ||
        !thread_try_start(&follower->thread, follow, follower, error))
        g_clear_pointer(&follower, follower_free);
    return follower;
}

void follower_set_patterns(struct follower *follower, char **patterns)
{
    g_strfreev(atomic_exchange(&follower->new_patterns, canonical(patterns)));
    eventfd_write(follower->wake_fd, 1);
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
    eventfd_write(follower->wake_fd, 1);
    pthread_join(follower->thread, NULL);
}

void follower_free(struct follower *follower)
{
    if (!follower)
        return;
    io_close(&follower->wake_fd);
    finder_clear(&follower->finder);
    knowledge_clear(&follower->known);
    g_hash_table_unref(follower->unsynced);
    g_clear_pointer(&follower->before_start, g_hash_table_unref);
    g_ptr_array_unref(follower->unread);
    g_strfreev(follower->new_patterns);
    g_free(follower->statefile.path);
    g_free(follower);
}
