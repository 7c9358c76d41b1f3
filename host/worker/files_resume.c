/* Deals with what a plugin's files hold past their last commit. */
#include "base/io.h"
#include "base/log.h"
#include "common/rotated.h"
#include "worker/transaction.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    ROTATION_TAIL_BYTES = 64 << 20
};

static bool is_open(struct transaction *transaction, const char *path)
{
    FOR_EACH_FILE (file, transaction) {
        if (g_str_equal(file->mark.path, path))
            return true;
    }
    return false;
}

void files_roll_back(struct transaction *transaction)
{
    const GArray *marks = transaction->committed.marks;

    for (guint i = 0; i < marks->len; i++) {
        const struct mark *mark = &g_array_index(marks, struct mark, i);

        if (is_open(transaction, mark->path))
            output_cut_to(mark, (struct note_place){transaction->storage->writes, i});
    }
}

/* By its last name alone, since the installation may have moved. */
static const struct mark *committed_mark(const struct transaction *transaction, const char *path)
{
    const GArray *marks = transaction->committed.marks;
    const struct mark *found = NULL;

    for (guint i = 0; i < marks->len; i++) {
        const struct mark *mark = &g_array_index(marks, struct mark, i);

        if (g_str_equal(mark->path, path))
            return mark;
        if (g_str_equal(basename(mark->path), basename(path)))
            found = mark;
    }
    return found;
}

/* Where the mark's file may have gone, or NULL. After a move, only its content tells. */
static char *find_rotated(const sb_file *file, const struct mark *mark)
{
    if (mark->inode == file->mark.inode)
        return NULL;
    char *path = rotated_find(file->mark.path, mark->inode);

    if (path || output_has_mark(file->fd, mark))
        return path;
    return rotated_newest(file->mark.path);
}

/* If the mark's file was rotated away, reads what it has past the mark, and returns how
 * many bytes that is. Otherwise UINT64_MAX. */
static uint64_t read_rotated(sb_file *file, const struct mark *mark)
{
    g_autofree char *path = find_rotated(file, mark);
    AUTO_FD fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0 || !output_has_mark(fd, mark))
        return UINT64_MAX;
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    kept_read(file->kept, fd, mark->length, size, false);
    return size - mark->length;
}

/* Returns how many bytes it finds past the mark. */
static uint64_t find_kept_lines(sb_file *file, const struct mark *mark, uint64_t next_seq)
{
    struct kept_part *part = &file->mark.kept;
    uint64_t found = read_rotated(file, mark);

    if (found != UINT64_MAX) {
        found += file->end;
        *part = (struct kept_part){0, 0, file->end, next_seq};
    } else if (output_has_mark(file->fd, mark)) {
        /* A backup may have been taken while an earlier restore's lines were still to come. */
        uint64_t start = mark->kept.start < mark->kept.end ? mark->kept.start : mark->length;

        found = file->end - mark->length;
        *part = found ? (struct kept_part){start, mark->length, file->end, next_seq} : mark->kept;
    } else {
        return 0;
    }
    kept_read(file->kept, file->fd, part->from, part->end, true);
    kept_read(file->passed, file->fd, part->start, part->from, true);
    return found;
}

/* A restore's lines may have been rotated away before they came again. True if there is a
 * rotation that may hold them. */
static bool read_last_rotation(sb_file *file, const struct mark *mark)
{
    bool is_known = output_has_mark(file->fd, mark);

    if (is_known && mark->kept.before_seq == 0)
        return false;
    g_autofree char *path = rotated_newest(file->mark.path);
    AUTO_FD fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return false;
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    bool ends_at_mark = !is_known && size == mark->length && output_has_mark(fd, mark);
    if (ends_at_mark && mark->kept.before_seq == 0)
        return false;
    kept_read(file->passed, fd, size - MIN(size, ROTATION_TAIL_BYTES), size, false);
    return true;
}

static void resume_file(sb_file *file, const struct mark *mark, const char *instance,
                        uint64_t next_seq)
{
    file->kept = kept_new();
    file->passed = kept_new();
    uint64_t found = find_kept_lines(file, mark, next_seq);
    bool has_rotation = read_last_rotation(file, mark);

    if (has_rotation && file->mark.kept.before_seq == 0)
        file->mark.kept.before_seq = next_seq;
    if (found > 0)
        log_line("plugin %s: %s has %" PRIu64 " bytes past its last commit, as after a restore or "
                 "from another writer; they stay, and are not written again",
                 instance, file->mark.path, found);
    else if (!has_rotation && file->mark.kept.start >= file->mark.kept.end)
        files_forget_kept(file);
}

bool files_resume(struct transaction *transaction, const char *instance, GError **error)
{
    FOR_EACH_FILE (file, transaction) {
        const struct mark *mark = committed_mark(transaction, file->mark.path);

        if (!file->is_ours)
            continue;
        if (!output_find_end(file, error))
            return false;
        if (mark)
            resume_file(file, mark, instance, transaction->control->orders.next_seq);
    }
    return true;
}
