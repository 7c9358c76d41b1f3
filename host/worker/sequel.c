#include "worker/sequel.h"

#include "follow/rotation.h"

#include <fcntl.h>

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
    g_autoptr(GArray) rotations = rotation_list(file->mark.path, point->inode, point->modified_ns);
    struct sequel sequel = read_rotation_with(point, rotations, kept);

    for (guint i = rotations->len; i-- > 0;) {
        AUTO_VIEW view = open_rotation(&g_array_index(rotations, struct rotation, i));

        sequel.size += kept_read(kept, &view, 0);
    }
    sequel.size += kept_read(kept, &current, 0);
    return sequel;
}
