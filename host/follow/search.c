/* Looks for what has left a followed path under a name that no pattern knows: in the same
 * folder, and in those just below and beside it, where logrotate's olddir usually is. */
#include "follow/edit.h"
#include "follow/internal.h"
#include "follow/rotation.h"

#include <dirent.h>
#include <fcntl.h>

enum {
    DELETED_WAIT_MS = 60000, /* A writer may go on with its old file for a while. */
    MOST_NEIGHBOURS = 100,   /* More folders than this, side by side, are writers' own. */
};

static void find_by_descriptor(struct follower *follower, struct followed *file)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file->fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    struct stat info;

    if (path && file_is_at(file->id, path))
        find_at(follower, path, file->content ? ROLE_STRAY : MIN(file->role, ROLE_ROTATED));
    else if (fstat(file->fd, &info) == 0 && !(file->is_done && file_is_unchanged(file, &info)))
        files_enqueue(&follower->known.files, file);
}

void search_displaced(struct follower *follower)
{
    struct files *files = &follower->known.files;
    struct followed *file;

    FOR_EACH_FOLLOWED (file, files->displaced) {
        if (file->fd >= 0)
            find_by_descriptor(follower, file);
        if (!file->displaced_ms ||
            (file->fd >= 0 &&
             (file->is_queued || clock_ms() - file->displaced_ms < DELETED_WAIT_MS)))
            continue;
        if (file->content && file->content->holder == file) {
            follower->has_loss = true;
            catalog_touch(&follower->known.catalog, file->content);
        }
        files_drop(files, file);
    }
}

enum nearness {
    NEAR_SAME,
    NEAR_BELOW,
    NEAR_BESIDE
};

struct search {
    struct follower *follower;
    GHashTable *crowded; /* A set of folders that have too many subfolders. */
    GArray *in_use;      /* The ids of the files that this process has open. */

    const char *folder;
    GPtrArray *origins; /* The names in it that were vacated. */
};

static GArray *files_in_use(void)
{
    GArray *ids = g_array_new(false, false, sizeof(struct file_id));
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    struct stat info;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        /* By its path, since the descriptor is another thread's to close. */
        g_autofree char *link = g_build_filename("/proc/self/fd", name, NULL);

        if (stat(link, &info) == 0 && S_ISREG(info.st_mode))
            g_array_append_vals(ids, &(struct file_id){info.st_dev, info.st_ino}, 1);
    }
    return ids;
}

/* To open and close a database would take its locks from a plugin that runs as a thread. */
static bool is_used_by_others(const struct search *search, const char *path)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return false;
    struct file_id id = file_id_of(&info);
    if (g_hash_table_contains(search->follower->known.files.by_id, &id))
        return false;
    for (guint i = 0; i < search->in_use->len; i++) {
        if (file_is(g_array_index(search->in_use, struct file_id, i), &info))
            return true;
    }
    return false;
}

/* Whether the file has a known content. If not, it is left alone. */
static bool try_file(struct follower *follower, const char *path)
{
    struct files *files = &follower->known.files;
    bool was_listed = g_hash_table_contains(files->by_path, path);
    guint count = g_hash_table_size(files->by_id);
    struct followed *file = find_at(follower, path, ROLE_STRAY);

    if (!file)
        return false;
    if (!file->content && file->is_queued)
        recognise(follower, file);
    if (file->content)
        return true;
    if (!was_listed && g_hash_table_size(files->by_id) > count && file->role == ROLE_STRAY)
        files_drop(files, file);
    return false;
}

/* Of two rotations in quick succession, the second brings a file that was never seen. Unless they
 * are known to be ours, they are only named, and only if the log had no content to show that. */
static void take_rotations(const struct search *search, const char *origin, const GPtrArray *paths,
                           bool are_ours)
{
    struct follower *follower = search->follower;
    g_autofree char *origin_path = g_build_filename(search->folder, origin, NULL);
    bool may_be_ours =
        follower->round == 1 && !knowledge_content_before(&follower->known, origin_path);
    struct stat info;

    for (guint i = 0; i < paths->len && (are_ours || may_be_ours); i++) {
        if (stat(paths->pdata[i], &info) != 0 ||
            find_rotated_role(follower, origin_path, &info) != ROLE_ROTATED)
            continue;
        if (are_ours)
            find_at(follower, paths->pdata[i], ROLE_ROTATED);
        else
            unread_add(follower, paths->pdata[i], origin_path);
    }
}

static void search_for_origin(const struct search *search, const char *origin, const char *folder,
                              const GPtrArray *names, enum nearness nearness)
{
    g_autoptr(GPtrArray) rotations = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *namesake = g_build_filename(folder, origin, NULL);
    bool is_ours = nearness == NEAR_BELOW;

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];

        if (!rotation_shares_stem(name, origin))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (rotation_may_be_of(name, origin)) {
            is_ours |= try_file(search->follower, path);
            g_ptr_array_add(rotations, g_steal_pointer(&path));
        } else if (nearness != NEAR_SAME && search->follower->has_loss) {
            try_file(search->follower, path);
        }
    }
    /* Beside a live file of the same name, they are that file's rotations. */
    if (nearness == NEAR_SAME || !g_file_test(namesake, G_FILE_TEST_EXISTS))
        take_rotations(search, origin, rotations, is_ours);
}

/* Whether the file has unknown events, last written after the log was last seen. */
static bool may_have_come_between(const struct search *search, const char *origin_path,
                                  const char *path)
{
    const struct knowledge *known = &search->follower->known;
    const struct predecessor *left = g_hash_table_lookup(known->files.predecessors, origin_path);
    const struct content *before = knowledge_content_before(known, origin_path);
    struct point position;
    struct stat info;

    if (!left || lstat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
        file_modified_ns(&info) < left->modified_ns || is_used_by_others(search, path))
        return false;
    struct file_id id = file_id_of(&info);
    if (outputs_have_inode(&known->outputs, id) || try_file(search->follower, path))
        return false;
    AUTO_VIEW view = view_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    char start[SAMPLE_BYTES];

    return memchr(start, '{', view_read(&view, start, sizeof start, 0)) &&
           !outputs_have_first_line(&known->outputs, &view) &&
           !(before && edit_find_position(before, &view, &position));
}

/* Whether the log's own content has gone to a name such as app.log.old, or it had none. */
static bool is_rotated_by_hand(const struct knowledge *known, const char *origin_path)
{
    const struct content *before = knowledge_content_before(known, origin_path);

    return !before || (before->holder && rotation_is_by_hand(before->holder->path, origin_path));
}

/* Two rotations to names without numbers leave a file that nothing but its name speaks for. */
static void search_between(const struct search *search, const char *origin, const GPtrArray *names)
{
    struct follower *follower = search->follower;
    g_autofree char *origin_path = g_build_filename(search->folder, origin, NULL);

    for (guint i = 0; i < names->len; i++) {
        if (!rotation_shares_stem(names->pdata[i], origin))
            continue;
        g_autofree char *path = g_build_filename(search->folder, names->pdata[i], NULL);
        bool is_sure = rotation_is_by_hand(path, origin_path) &&
                       is_rotated_by_hand(&follower->known, origin_path);

        if (!(is_sure || follower->round == 1) || !may_have_come_between(search, origin_path, path))
            continue;
        if (is_sure)
            find_at(follower, path, ROLE_ROTATED);
        else if (!g_hash_table_contains(follower->known.files.by_path, path))
            unread_add(follower, path, origin_path);
    }
}

/* The names of the subfolders, or else of the files that are not followed by their names. */
static GPtrArray *list(const struct follower *follower, const char *folder, bool subfolders)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    DIR *listing = opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        bool is_folder = entry->d_type != DT_REG && g_file_test(path, G_FILE_TEST_IS_DIR);

        if (is_folder == subfolders &&
            (is_folder ? entry->d_name[0] != '.' : find_role(follower, path, NULL) == ROLE_NONE))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    if (listing)
        closedir(listing);
    return names;
}

static void search_folder(const struct search *search, const char *folder, enum nearness nearness)
{
    g_autoptr(GPtrArray) names = list(search->follower, folder, false);

    for (guint i = 0; i < search->origins->len && names->len > 0; i++)
        search_for_origin(search, search->origins->pdata[i], folder, names, nearness);
    for (guint i = 0; i < names->len && nearness == NEAR_SAME && search->follower->has_loss; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);

        if (!is_used_by_others(search, path))
            try_file(search->follower, path);
    }
    for (guint i = 0; i < search->origins->len && nearness == NEAR_SAME; i++)
        search_between(search, search->origins->pdata[i], names);
}

static void search_subfolders(const struct search *search, const char *parent,
                              enum nearness nearness)
{
    if (g_hash_table_contains(search->crowded, parent))
        return;
    g_autoptr(GPtrArray) names = list(search->follower, parent, true);

    if (names->len > MOST_NEIGHBOURS) {
        g_hash_table_add(search->crowded, g_strdup(parent));
        return;
    }
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *folder = g_build_filename(parent, names->pdata[i], NULL);

        if (!g_str_equal(folder, search->folder))
            search_folder(search, folder, nearness);
    }
}

static void search_around(void *folder, void *origins, void *data)
{
    struct search *search = data;
    g_autofree char *parent = g_path_get_dirname(folder);

    search->folder = folder;
    search->origins = origins;
    search_folder(search, folder, NEAR_SAME);
    search_subfolders(search, folder, NEAR_BELOW);
    search_subfolders(search, parent, NEAR_BESIDE);
}

static gboolean group_by_folder(void *path, void *unused, void *by_folder)
{
    g_autofree char *folder = g_path_get_dirname(path);
    GPtrArray *origins = g_hash_table_lookup(by_folder, folder);

    if (!origins) {
        origins = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(by_folder, g_steal_pointer(&folder), origins);
    }
    g_ptr_array_add(origins, g_path_get_basename(path));
    return true;
}

void search_vacated(struct follower *follower)
{
    g_autoptr(GHashTable) by_folder =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) crowded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) in_use = files_in_use();

    g_hash_table_foreach_remove(follower->known.files.vacated, group_by_folder, by_folder);
    g_hash_table_foreach(by_folder, search_around, &(struct search){follower, crowded, in_use});
    follower->has_loss = false;
    follower->searched_round = follower->round;
}
