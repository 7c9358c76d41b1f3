#include "supervise/stored.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"
#include "journal/cursor.h"

#include <stdio.h>
#include <unistd.h>

/* False unless a plugin has started there and was not removed since. */
static bool read_identity(const char *parent, const char *name, uint64_t *identity)
{
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    AUTO_CURSOR cursor = {0};

    if (!cursor_peek(&cursor, folder, NULL) || !*cursor.plugin || cursor.progress.removed)
        return false;
    *identity = cursor.section;
    return true;
}

bool stored_is_in_use(const char *parent, const char *name)
{
    uint64_t identity;

    return read_identity(parent, name, &identity);
}

static gboolean has_name(const void *spec, const void *name)
{
    return g_str_equal(((const struct spec *)spec)->name, name);
}

char *stored_find(const char *parent, const struct spec *spec, const GPtrArray *specs)
{
    uint64_t identity;

    if (read_identity(parent, spec->name, &identity))
        return identity == spec_identity(spec) || identity == 0 ? g_strdup(spec->name) : NULL;
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)specs, name, has_name, NULL) &&
            read_identity(parent, name, &identity) && identity == spec_identity(spec))
            return g_strdup(name);
    }
    return NULL;
}

bool stored_rename(const char *parent, const char *from, const char *to, GError **error)
{
    g_autofree char *old_path = g_build_filename(parent, from, NULL);
    g_autofree char *new_path = g_build_filename(parent, to, NULL);
    /* No instance has a name with this character. */
    g_autofree char *spare = g_strdup_printf("%s~%08x", new_path, (unsigned)hash_random());

    if ((rename(new_path, spare) != 0 && errno != ENOENT) || rename(old_path, new_path) != 0 ||
        !io_sync_folder(parent))
        return error_set_errno(error, "cannot rename %s to %s", old_path, to);
    return true;
}

void stored_retire(const char *parent, const char *name)
{
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    g_autoptr(GError) error = NULL;
    AUTO_CURSOR cursor = {0};
    struct cursor_files files;

    if (cursor_files_open(&files, folder, &error) && cursor_load(&cursor, &files, &error) &&
        cursor.generation > 0 && !cursor.progress.removed) {
        cursor.progress.removed = true;
        cursor_save(&cursor, &files, &error);
    }
    cursor_files_close(&files);
    if (error)
        log_line("%s: %s", folder, error->message);
}
