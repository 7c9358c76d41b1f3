#include "worker/sequel.h"

#include "follow/files.h"
#include "follow/rotation.h"

#include <fcntl.h>

struct rotation {
    char *path;
    uint64_t inode;
    int64_t modified_ns;
};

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

/* Adds those that were not last modified before the point. The point's own file may have any name
 * with the same stem. */
static void list_rotations(GArray *rotations, const char *path, const struct file_point *point)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    struct stat info;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        g_autofree char *origin = rotation_origin(name);

        if (g_str_equal(name, own) || !rotation_shares_stem(name, own) || stat(other, &info) != 0 ||
            !S_ISREG(info.st_mode) || file_modified_ns(&info) < point->modified_ns)
            continue;
        if (g_strcmp0(origin, own) == 0 || info.st_ino == point->inode) {
            struct rotation rotation = {g_strdup(other), info.st_ino, file_modified_ns(&info)};

            g_array_append_val(rotations, rotation);
        }
    }
    g_array_sort(rotations, newest_first);
}

static struct view open_rotation(const struct rotation *rotation)
{
    return view_open(open(rotation->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

/* An empty file has no content to be known by. */
static bool has_point(struct view *view, uint64_t inode, const struct file_point *point)
{
    return point->length > 0 ? output_has_point(view, point) : inode == point->inode;
}

/* Reads on from the point if a rotation has it, and drops that one and the older ones. */
static struct sequel read_rotation_with(const struct file_point *point, GArray *rotations,
                                        struct kept_lines *kept)
{
    for (guint i = 0; i < rotations->len; i++) {
        const struct rotation *rotation = &g_array_index(rotations, struct rotation, i);
        AUTO_VIEW view = open_rotation(rotation);
        /* This spares a start after an ordinary rotation from expanding the file. */
        bool ends_there = view.decompressor && rotation->modified_ns == point->modified_ns;

        if (ends_there || has_point(&view, rotation->inode, point)) {
            g_array_set_size(rotations, i);
            return (struct sequel){ends_there ? 0 : kept_read(kept, &view, point->length), true};
        }
    }
    return (struct sequel){.is_exact = point->length == 0 && rotations->len == 0};
}

struct sequel sequel_read(const sb_file *file, const struct file_point *point,
                          struct kept_lines *kept)
{
    AUTO_VIEW current = view_open(fcntl(file->fd, F_DUPFD_CLOEXEC, 0));

    if (has_point(&current, file->mark.at.inode, point))
        return (struct sequel){kept_read(kept, &current, point->length), true};
    g_autoptr(GArray) rotations = g_array_new(false, false, sizeof(struct rotation));

    g_array_set_clear_func(rotations, clear_rotation);
    list_rotations(rotations, file->mark.path, point);
    struct sequel sequel = read_rotation_with(point, rotations, kept);

    for (guint i = rotations->len; i-- > 0;) {
        AUTO_VIEW view = open_rotation(&g_array_index(rotations, struct rotation, i));

        sequel.size += kept_read(kept, &view, 0);
    }
    sequel.size += kept_read(kept, &current, 0);
    return sequel;
}
