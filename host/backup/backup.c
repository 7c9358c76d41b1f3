#include "backup/backup.h"

#include "base/error.h"
#include "base/io.h"
#include "journal/store.h"
#include "supervise/child.h"
#include "supervise/stored.h"
#include "transform/secret.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_TRIES = 100,
    RETRY_PAUSE_US = 20000
};

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 || error_set_errno(error, "cannot make %s", path);
}

static bool write_cursor(struct cursor *cursor, const char *folder, GError **error)
{
    struct cursor_files files;

    cursor->state_in_slot[0] = cursor->state_in_slot[1] = 0;
    bool ok = cursor_files_open(&files, folder, error) && cursor_save(cursor, &files, error) &&
              cursor_save(cursor, &files, error);
    cursor_files_close(&files);
    return ok;
}

/* A replay frees the events that it has sent. */
static bool aside_is_intact(const struct progress *before, const struct progress *after)
{
    return before->aside_size == 0 || (after->aside_size >= before->aside_size &&
                                       after->aside.at.offset == before->aside.at.offset);
}

/* Sets `*is_done` unless the worker has overtaken the copy. */
static bool try_instance(struct folders folders, bool *is_done, GError **error)
{
    AUTO_CURSOR cursor = {0};
    AUTO_CURSOR later = {0};

    if (!cursor_peek(&cursor, folders.from, error) ||
        !copy_file(folders, "set-aside", cursor.progress.aside_size, error) ||
        !cursor_peek(&later, folders.from, error))
        return false;
    *is_done = cursor.generation > 0 && later.generation > 0 &&
               aside_is_intact(&cursor.progress, &later.progress);
    return !*is_done || write_cursor(&cursor, folders.to, error);
}

static bool copy_instance(struct folders parents, const char *name, GError **error)
{
    g_autofree char *from = g_build_filename(parents.from, name, NULL);
    g_autofree char *to = g_build_filename(parents.to, name, NULL);
    bool is_done = false;

    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (!make_folder(to, error) || !try_instance((struct folders){from, to}, &is_done, error))
            return false;
        if (is_done)
            return true;
        g_usleep(RETRY_PAUSE_US);
    }
    return error_set(error, "%s is damaged or keeps changing; wait for a replay to end", from);
}

static bool copy_instances(struct folders state, GError **error)
{
    g_autofree char *from = g_build_filename(state.from, "plugins", NULL);
    g_autofree char *to = g_build_filename(state.to, "plugins", NULL);
    g_autoptr(GDir) listing = g_dir_open(from, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *slot = g_build_filename(from, name, "cursor.0", NULL);

        if (g_file_test(slot, G_FILE_TEST_EXISTS) &&
            !copy_instance((struct folders){from, to}, name, error))
            return false;
    }
    return true;
}

/* Plugins may keep their logs and ledgers in the state folder too. */
static bool is_the_hosts(const char *name)
{
    return g_str_has_prefix(name, "followed") || g_str_has_prefix(name, "ids.") ||
           g_str_equal(name, "prices.json") || g_str_equal(name, SECRET_FILE);
}

bool backup_positions(struct folders state, GError **error)
{
    return make_folder(state.to, error) && copy_files(state, is_the_hosts, error) &&
           copy_instances(state, error);
}

static bool run_backup_job(const struct spec *spec, const char *parent, GError **error)
{
    g_autofree char *folder = g_build_filename(parent, spec->name, NULL);

    if (!make_folder(folder, error))
        return false;
    AUTO_FD fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = child_run_errand(spec, (struct errand){JOB_BACKUP, fd}, error);

    /* It stays only if the plugin has put something there. */
    rmdir(folder);
    return ok;
}

bool backup_plugin(const struct section *section, const char *parent, GError **error)
{
    struct spec *spec = spec_load(section, error);
    bool ok = spec && run_backup_job(spec, parent, error);

    spec_free(spec);
    return ok;
}

static gboolean has_name(const void *section, const void *name)
{
    return g_str_equal(((const struct section *)section)->name, name);
}

bool backup_check_sections(const char *state, const GPtrArray *sections, GError **error)
{
    g_autofree char *parent = g_build_filename(state, "plugins", NULL);
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (stored_is_in_use(parent, name) &&
            !g_ptr_array_find_with_equal_func((GPtrArray *)sections, name, has_name, NULL))
            return error_set(error,
                             "the daemon runs [plugin %s], which the config no longer has, so the "
                             "backup lacks any files of its own; reload, and back up again",
                             name);
    }
    return true;
}

/* From the newest back, up to one that has expired and may have been reused meanwhile. */
static bool copy_segments(struct folders folders, uint64_t head, GError **error)
{
    char name[SEGMENT_NAME_SIZE];

    for (uint64_t segment = (head + DISK_SEGMENT - 1) / DISK_SEGMENT; segment-- > 0;) {
        store_segment_name(name, segment);
        g_autofree char *original = g_build_filename(folders.from, name, NULL);
        g_autofree char *copy = g_build_filename(folders.to, name, NULL);

        if (!copy_file(folders, name, head - segment * DISK_SEGMENT, error))
            return false;
        if (access(original, F_OK) != 0) {
            unlink(copy);
            break;
        }
    }
    return true;
}

bool backup_journal(struct folders state, uint64_t head, GError **error)
{
    g_autofree char *from = g_build_filename(state.from, "journal", NULL);
    g_autofree char *to = g_build_filename(state.to, "journal", NULL);
    struct folders folders = {from, to};

    return make_folder(to, error) && copy_file(folders, "identity", UINT64_MAX, error) &&
           copy_segments(folders, head, error);
}
