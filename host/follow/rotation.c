#include "follow/rotation.h"

#include "follow/files.h"

#define SEPARATORS ".-_"

static size_t without_compression(const char *path)
{
    static const char *const endings[] = {".gz", ".xz", ".zst", ".bz2"};

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(path, endings[i]))
            return strlen(path) - strlen(endings[i]);
    }
    return strlen(path);
}

/* Where a number or a date starts that ends at `end`, with its separator; or else `end`. */
static size_t without_number(const char *path, size_t end)
{
    size_t start = end;

    for (size_t at = end; at > 1 && strchr("0123456789T:" SEPARATORS, path[at - 1]); at--) {
        if (strchr(SEPARATORS, path[at - 1]) && at < end && g_ascii_isdigit(path[at]))
            start = at - 1;
    }
    return start;
}

char *rotation_origin(const char *path)
{
    size_t len = without_number(path, without_compression(path));

    return path[len] ? g_strndup(path, len) : NULL;
}

bool rotation_may_be_of(const char *name, const char *origin)
{
    const char *extension = strrchr(origin, '.');
    g_autofree char *plain = g_strndup(name, without_compression(name));
    g_autofree char *named = rotation_origin(name);

    if (g_strcmp0(named, origin) == 0)
        return true;
    if (!extension || !g_str_has_suffix(plain, extension))
        return false;
    size_t stem_len = (size_t)(extension - origin);
    size_t end = strlen(plain) - strlen(extension);

    return stem_len < end && without_number(plain, end) == stem_len &&
           strncmp(plain, origin, stem_len) == 0;
}

bool rotation_is_by_hand(const char *name, const char *origin)
{
    static const char *const words[] = {"old", "older", "bak", "backup", "prev", "previous", NULL};
    size_t len = without_number(name, without_compression(name));
    size_t origin_len = strlen(origin);

    if (len <= origin_len || !g_str_has_prefix(name, origin) ||
        !strchr(SEPARATORS, name[origin_len]))
        return false;
    while (len > origin_len + 1 && g_ascii_isdigit(name[len - 1]))
        len--;
    g_autofree char *word = g_strndup(name + origin_len + 1, len - origin_len - 1);

    return g_strv_contains(words, word);
}

bool rotation_shares_stem(const char *name, const char *origin)
{
    return strncmp(name, origin, strcspn(origin + 1, ".") + 1) == 0;
}

static void clear_rotation(void *rotation)
{
    g_free(((struct rotation *)rotation)->path);
}

static int newest_first(const void *a, const void *b)
{
    const struct rotation *first = a;
    const struct rotation *second = b;

    if (first->modified_ns != second->modified_ns)
        return first->modified_ns > second->modified_ns ? -1 : 1;
    return strverscmp(first->path, second->path); /* app.log.1 is newer than app.log.2. */
}

GArray *rotation_list(const char *path, uint64_t inode, int64_t since_ns)
{
    GArray *rotations = g_array_new(false, false, sizeof(struct rotation));
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    struct stat info;

    g_array_set_clear_func(rotations, clear_rotation);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        g_autofree char *origin = rotation_origin(name);

        if (g_str_equal(name, own) || !rotation_shares_stem(name, own) ||
            lstat(other, &info) != 0 || !S_ISREG(info.st_mode) ||
            file_modified_ns(&info) < since_ns)
            continue;
        if (g_strcmp0(origin, own) == 0 || info.st_ino == inode) {
            struct rotation rotation = {g_strdup(other), info.st_ino, file_modified_ns(&info)};

            g_array_append_val(rotations, rotation);
        }
    }
    g_array_sort(rotations, newest_first);
    return rotations;
}
