/* The rules for files and folders. */
#include "base/io.h"
#include "follow/rotation.h"
#include "sandbox/internal.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const sqlite_suffixes[] = {"-wal", "-shm", "-journal", NULL};

static bool is_below(const char *path, const char *folder)
{
    size_t len = g_str_equal(folder, "/") ? 0 : strlen(folder);

    return strncmp(path, folder, len) == 0 && path[len] == '/';
}

static const char *find_private_below(const struct sandbox *sandbox, const char *folder)
{
    for (char **path = sandbox->private_paths; *path; path++) {
        if (is_below(*path, folder))
            return *path;
    }
    return NULL;
}

bool paths_is_private(const struct sandbox *sandbox, const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    for (char **other = sandbox->private_paths; real && *other; other++) {
        if (g_str_equal(real, *other) || is_below(real, *other))
            return true;
    }
    return false;
}

/* There the plugin may make and replace files itself, so they need no rule of their own. */
static bool is_in_writable_folder(const struct sandbox *sandbox, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real = realpath(g_file_test(path, G_FILE_TEST_EXISTS) ? path : parent, NULL);

    for (guint i = 0; real && i < sandbox->writable_folders->len; i++) {
        const char *folder = sandbox->writable_folders->pdata[i];

        if (g_str_equal(real, folder) || is_below(real, folder))
            return true;
    }
    return false;
}

void paths_allow_open(struct sandbox *sandbox, int fd, enum path_rights rights)
{
    /* EBADFD is for a pipe or a file in memory, which Landlock does not guard. */
    if (!landlock_allow_path(sandbox->confinement.rules_fd, fd, rights) && errno != EBADFD &&
        !sandbox->cause)
        sandbox->cause = errno;
}

/* A rule covers all below a folder, so one that holds a private path is allowed entry by entry. */
static void allow_around_private(struct sandbox *sandbox, int fd, const char *real,
                                 enum path_rights rights)
{
    if (rights == MAY_LIST || !find_private_below(sandbox, real)) {
        paths_allow_open(sandbox, fd, rights);
        return;
    }
    g_autoptr(GDir) listing = g_dir_open(real, 0, NULL);

    if (rights & MAY_LIST)
        paths_allow_open(sandbox, fd, MAY_LIST);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *entry = g_build_filename(real, name, NULL);
        AUTO_FD entry_fd = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        if (entry_fd >= 0 && !g_strv_contains((const char *const *)sandbox->private_paths, entry))
            allow_around_private(sandbox, entry_fd, entry, rights);
    }
}

void paths_allow(struct sandbox *sandbox, const char *path, enum path_rights rights)
{
    if (rights != MAY_USE_SOCKET && is_in_writable_folder(sandbox, path))
        return;
    AUTO_FD fd = open(path, O_PATH | O_CLOEXEC);
    g_autofree char *real = realpath(path, NULL);
    struct stat info = {0};

    if (fd >= 0 && real && fstat(fd, &info) == 0)
        allow_around_private(sandbox, fd, real, rights);
    struct watched watched = {g_strdup(path), info.st_dev, info.st_ino};
    g_array_append_val(sandbox->watched, watched);
}

char **paths_find(const struct sandbox *sandbox, const char *folder, const char *pattern)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GString) whole = g_string_new(NULL);
    glob_t found = {0};

    for (const char *at = folder; *at; at++)
        g_string_append_printf(whole, "%s%c", strchr("*?[]{}\\", *at) ? "\\" : "", *at);
    g_string_append_printf(whole, "/%s", pattern);
    glob(whole->str, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];

        if (g_file_test(path, G_FILE_TEST_EXISTS) && !paths_is_private(sandbox, path))
            g_strv_builder_add(paths, path);
    }
    globfree(&found);
    return g_strv_builder_end(paths);
}

void paths_allow_matches(struct sandbox *sandbox, const char *folder, const char *pattern)
{
    g_auto(GStrv) paths = paths_find(sandbox, folder, pattern);

    for (char **path = paths; *path; path++)
        paths_allow(sandbox, *path, MAY_READ);
}

/* It opens nothing, since closing a file would drop the locks of a plugin that is a thread. */
static bool make_file(const struct sandbox *sandbox, const char *path)
{
    return sandbox->makes_files && mknod(path, S_IFREG | 0600, 0) == 0;
}

/* As SQLite does, so that whoever may read the database may read this too. */
static bool make_side_file(const struct sandbox *sandbox, const char *side, const char *database)
{
    struct stat info;

    return stat(database, &info) == 0 && make_file(sandbox, side) &&
           chmod(side, info.st_mode & DEFFILEMODE) == 0 &&
           (geteuid() != 0 || lchown(side, info.st_uid, info.st_gid) == 0);
}

/* SQLite takes an empty one for none. */
static void allow_sqlite_files(struct sandbox *sandbox, const char *path, enum path_rights rights,
                               bool is_new)
{
    g_autofree char *real = realpath(path, NULL);

    for (const char *const *suffix = sqlite_suffixes; real && *suffix; suffix++) {
        g_autofree char *side = g_strconcat(real, *suffix, NULL);

        if (rights == MAY_READ && g_str_equal(*suffix, "-journal"))
            continue;
        if (make_side_file(sandbox, side, real) && is_new)
            g_ptr_array_add(sandbox->made, g_strdup(side));
        paths_allow(sandbox, side, rights);
    }
}

void paths_allow_input(struct sandbox *sandbox, const char *path, uint32_t flags)
{
    paths_allow(sandbox, path, MAY_READ);
    if (flags & SB_OPT_SQLITE)
        allow_sqlite_files(sandbox, path, MAY_READ, false);
}

/* After a crash or a restore, the worker looks there for what it has written already. It may cut
 * uncommitted lines off the newest. */
static void allow_rotations(struct sandbox *sandbox, const char *path, const char *folder)
{
    g_autoptr(GArray) rotations = rotation_list(path, 0, 0);

    paths_allow(sandbox, folder, MAY_LIST);
    for (guint i = 0; i < rotations->len; i++) {
        const char *rotated = g_array_index(rotations, struct rotation, i).path;
        AUTO_FD fd = open(rotated, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        if (fd >= 0 && !g_strv_contains((const char *const *)sandbox->private_paths, rotated))
            paths_allow_open(sandbox, fd, i == 0 ? MAY_WRITE : MAY_READ);
    }
}

static void allow_output_file(struct sandbox *sandbox, const char *path, uint32_t flags)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (sandbox->makes_files)
        io_make_folder(folder);
    bool is_new = make_file(sandbox, path);
    if (is_new)
        g_ptr_array_add(sandbox->made, g_strdup(path));
    paths_allow(sandbox, path, MAY_WRITE);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        allow_rotations(sandbox, path, folder);
    if (flags & SB_OPT_SQLITE) {
        allow_sqlite_files(sandbox, path, MAY_WRITE, is_new);
        g_ptr_array_add(sandbox->databases, g_strdup(path));
    }
}

bool paths_allow_output(struct sandbox *sandbox, const char *key, const char *path, uint32_t flags,
                        GError **error)
{
    bool is_folder = g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);

    if (is_in_writable_folder(sandbox, path))
        return true;
    if (!is_folder) {
        allow_output_file(sandbox, path, flags);
        return true;
    }
    if (sandbox->makes_files)
        io_make_folder(path);
    g_autofree char *real = realpath(path, NULL);
    const char *held = real ? find_private_below(sandbox, real) : NULL;

    if (real && g_strv_contains((const char *const *)sandbox->private_paths, real))
        held = real;
    if (held)
        return section_error(sandbox->section, key, error,
                             "%s: a sandboxed plugin cannot write to a folder that holds %s; name "
                             "its files, or give it a folder of its own",
                             key, held);
    paths_allow(sandbox, path, MAY_WRITE);
    if (real)
        g_ptr_array_add(sandbox->writable_folders, g_steal_pointer(&real));
    return true;
}

/* A moved database's last commits may still be in its log, which only this worker can apply. */
static bool has_log_to_apply(const struct sandbox *sandbox, const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    struct stat info;

    return g_ptr_array_find_with_equal_func(sandbox->databases, path, g_str_equal, NULL) &&
           stat(log, &info) == 0 && info.st_size > 0;
}

const char *sandbox_find_replaced(const struct sandbox *sandbox)
{
    for (guint i = 0; i < sandbox->watched->len; i++) {
        const struct watched *watched = &g_array_index(sandbox->watched, struct watched, i);
        struct stat info = {0};

        stat(watched->path, &info);
        if (info.st_dev != watched->device || info.st_ino != watched->inode)
            return has_log_to_apply(sandbox, watched->path) ? NULL : watched->path;
    }
    return NULL;
}

void sandbox_remove_made(const struct sandbox *sandbox)
{
    struct stat info;

    /* A database comes before its other files, which someone may be using if it has content. */
    for (guint i = 0; i < sandbox->made->len; i++) {
        if (lstat(sandbox->made->pdata[i], &info) != 0 || info.st_size > 0)
            return;
        unlink(sandbox->made->pdata[i]);
    }
}
