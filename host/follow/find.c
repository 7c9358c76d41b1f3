/* Finds the files to follow, and notices when they change.
 *
 * inotify names the file, so that an append costs the same however many there are. A scan
 * of all catches what inotify cannot tell of, and is as rare as its cost requires.
 */
#include "base/io.h"
#include "follow/internal.h"
#include "follow/pattern.h"
#include "follow/rotation.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    LEAST_SCAN_PAUSE_MS = 1000,
    PAUSE_PER_COST = 200,
    /* These two apply once a folder or a link has changed. */
    LEAST_HURRIED_PAUSE_MS = 20,
    HURRIED_PAUSE_PER_COST = 5,

    NAME_CHANGES = IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF,
    ALL_CHANGES = NAME_CHANGES | IN_MODIFY,
};

void finder_init(struct finder *finder)
{
    *finder = (struct finder){
        .inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
        .watched = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void finder_clear(struct finder *finder)
{
    io_close(&finder->inotify_fd);
    g_hash_table_unref(finder->watched);
    g_hash_table_unref(finder->targets);
}

int64_t finder_next_scan_ms(const struct finder *finder)
{
    int64_t cost_ms = finder->scan_cost_ms;

    if (finder->folders_changed)
        return finder->scanned_ms + MAX(LEAST_HURRIED_PAUSE_MS, cost_ms * HURRIED_PAUSE_PER_COST);
    return finder->scanned_ms + MAX(LEAST_SCAN_PAUSE_MS, cost_ms * PAUSE_PER_COST);
}

static void watch(struct finder *finder, const char *folder, uint32_t changes)
{
    int number = inotify_add_watch(finder->inotify_fd, folder, changes | IN_MASK_ADD | IN_ONLYDIR);

    if (number >= 0)
        g_hash_table_insert(finder->watched, GINT_TO_POINTER(number), g_strdup(folder));
}

/* Users may keep their logs in the state folder too. */
static bool is_the_hosts(const char *state_dir, const char *path)
{
    static const char *const names[] = {"journal/*",    "plugins/*",    "followed",
                                        "followed.new", "ids.[01]",     "ids.calls.[01]",
                                        "prices.json*", "hash-secret*", "lock"};

    if (!g_str_has_prefix(path, state_dir))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (fnmatch(names[i], path + strlen(state_dir), 0) == 0)
            return true;
    }
    return false;
}

/* Since when `path` has been followed, or NULL if it is not. */
static const int64_t *followed_since(const struct follower *follower, const char *path)
{
    const GArray *patterns = follower->known.patterns;
    const int64_t *since_ns = NULL;

    if (is_the_hosts(follower->known.state_dir, path))
        return NULL;
    for (guint i = 0; i < patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(patterns, struct pattern, i);

        if ((!since_ns || pattern->since_ns < *since_ns) && pattern_matches(pattern->text, path))
            since_ns = &pattern->since_ns;
    }
    return since_ns ? since_ns : g_hash_table_lookup(follower->finder.targets, path);
}

enum role find_rotated_role(const struct follower *follower, const char *origin,
                            const struct stat *info)
{
    const int64_t *since_ns = origin ? followed_since(follower, origin) : NULL;

    if (!since_ns)
        return ROLE_NONE;
    return !info || file_modified_ns(info) > *since_ns ? ROLE_ROTATED : ROLE_STRAY;
}

enum role find_role(const struct follower *follower, const char *path, const struct stat *info)
{
    if (followed_since(follower, path))
        return ROLE_MATCHED;
    g_autofree char *origin = rotation_origin(path);

    return find_rotated_role(follower, origin, info);
}

/* The target is rotated, and inotify speaks of it, under its own name. */
static struct followed *find_target(struct follower *follower, const char *link)
{
    const int64_t *since_ns = followed_since(follower, link);
    g_autofree char *target = since_ns ? realpath(link, NULL) : NULL;

    if (!target)
        return NULL;
    g_hash_table_insert(follower->finder.targets, g_strdup(target),
                        g_memdup2(since_ns, sizeof *since_ns));
    return find_at(follower, target, ROLE_NONE);
}

/* A file stays followed wherever it goes. If it had no line yet, its first one counts. */
static enum role lasting_role(const struct files *files, const char *path, const struct stat *info,
                              enum role named)
{
    struct file_id id = file_id_of(info);
    const struct followed *file = g_hash_table_lookup(files->by_id, &id);

    /* Under any other name, it may be a stranger that was given the inode. */
    if (!file || (named == ROLE_NONE && !g_str_equal(file->path, path)))
        return ROLE_NONE;
    return file->content ? ROLE_STRAY : MIN(file->role, ROLE_ROTATED);
}

static void note_waiting(const struct follower *follower, struct followed *file,
                         const struct stat *info)
{
    if (follower->round == 0 || file_modified_ns(info) < follower->started_ns)
        file->waiting_size = (uint64_t)info->st_size;
}

struct followed *find_at(struct follower *follower, const char *path, enum role least)
{
    struct files *files = &follower->known.files;
    struct stat info;
    bool exists = lstat(path, &info) == 0;

    /* By its name, ids.0 would pass for a rotation. */
    if (is_the_hosts(follower->known.state_dir, path))
        return NULL;
    if (!exists || !S_ISREG(info.st_mode)) {
        files_notice(files, path, NULL, ROLE_NONE);
        return exists && S_ISLNK(info.st_mode) ? find_target(follower, path) : NULL;
    }
    enum role role = find_role(follower, path, &info);
    enum role lasting = lasting_role(files, path, &info, role);
    struct followed *file = files_notice(files, path, &info, MAX(role, MAX(lasting, least)));

    if (file)
        note_waiting(follower, file, &info);
    if (file && g_str_equal(file->path, path))
        file->seen_in_scan = follower->finder.scans;
    return file;
}

static bool is_of_interest(const struct follower *follower, const char *path)
{
    return g_hash_table_contains(follower->known.files.by_path, path) ||
           find_role(follower, path, NULL) != ROLE_NONE;
}

static void note_change(struct follower *follower, const struct inotify_event *change)
{
    struct finder *finder = &follower->finder;
    const char *folder = g_hash_table_lookup(finder->watched, GINT_TO_POINTER(change->wd));

    if (change->mask & IN_IGNORED)
        g_hash_table_remove(finder->watched, GINT_TO_POINTER(change->wd));
    if (!folder || change->len == 0 || change->mask & IN_ISDIR) {
        finder->folders_changed = true;
        return;
    }
    g_autofree char *path = g_build_filename(folder, change->name, NULL);
    struct followed *file =
        is_of_interest(follower, path) ? find_at(follower, path, ROLE_NONE) : NULL;

    /* Its size and time need not show a change that came quickly after the last. */
    if (file)
        files_enqueue(&follower->known.files, file);
    if (file && !(change->mask & IN_MODIFY) && !g_str_equal(file->path, path))
        finder->folders_changed = true;
}

void find_changes(struct follower *follower)
{
    _Alignas(struct inotify_event) char changes[32 << 10];
    ssize_t len = read(follower->finder.inotify_fd, changes, sizeof changes);

    for (ssize_t at = 0; at < len;) {
        const struct inotify_event *change = (const struct inotify_event *)(changes + at);

        note_change(follower, change);
        at += (ssize_t)(sizeof *change + change->len);
    }
}

struct scan {
    struct follower *follower;
    GHashTable *visited; /* A set of folders. */
};

static void scan_folder(const char *folder, void *data)
{
    struct scan *scan = data;
    g_autoptr(GError) error = NULL;

    if (!g_hash_table_add(scan->visited, g_strdup(folder)))
        return;
    watch(&scan->follower->finder, folder, ALL_CHANGES);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);

    if (error && error->code != G_FILE_ERROR_NOENT)
        log_complain(&scan->follower->complaint, "follow: %s", error->message);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (is_of_interest(scan->follower, path))
            find_at(scan->follower, path, ROLE_NONE);
    }
}

static void watch_for_folders(const char *folder, void *data)
{
    watch(&((struct scan *)data)->follower->finder, folder, NAME_CHANGES);
}

static void scan_around_targets(struct scan *scan)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter targets;

    g_hash_table_iter_init(&targets, scan->follower->finder.targets);
    for (void *target; g_hash_table_iter_next(&targets, &target, NULL);)
        g_ptr_array_add(folders, g_path_get_dirname(target));
    g_hash_table_remove_all(scan->visited);
    for (guint i = 0; i < folders->len; i++)
        scan_folder(folders->pdata[i], scan);
}

static void scan_unseen(struct follower *follower)
{
    struct followed *file;

    FOR_EACH_FOLLOWED (file, follower->known.files.by_id) {
        if (file->displaced_ms || file->seen_in_scan == follower->finder.scans)
            continue;
        g_autofree char *path = g_strdup(file->path);
        g_autofree char *folder = g_path_get_dirname(path);

        if (find_at(follower, path, ROLE_NONE))
            watch(&follower->finder, folder, ALL_CHANGES);
    }
}

static int64_t processor_ms(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

void find_all(struct follower *follower)
{
    struct finder *finder = &follower->finder;
    const GArray *patterns = follower->known.patterns;
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct scan scan = {follower, visited};
    int64_t started_ms = processor_ms();

    finder->scans++;
    finder->folders_changed = false;
    g_hash_table_remove_all(finder->targets);
    for (guint i = 0; i < patterns->len; i++)
        pattern_walk(g_array_index(patterns, struct pattern, i).text,
                     &(struct pattern_walk){scan_folder, watch_for_folders, &scan});
    scan_around_targets(&scan);
    scan_unseen(follower);
    finder->scan_cost_ms = processor_ms() - started_ms;
    finder->scanned_ms = clock_ms();
}
