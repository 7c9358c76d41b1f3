/* Deals with what a plugin's files hold past their last commit. */
#include "base/log.h"
#include "worker/sequel.h"
#include "worker/transaction.h"

#include <inttypes.h>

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

static void report(const char *name, struct sequel sequel, uint64_t count)
{
    if (sequel.size > 0 && sequel.is_exact)
        log_line("%s has %" PRIu64 " bytes past its last commit, as after a restore or from "
                 "another writer; they stay, and are not written again",
                 name, sequel.size);
    else if (sequel.size > 0)
        log_line("%s and its rotations lack the place of its last commit; their lines stay, and "
                 "those that show an id or a time of their own are not written again",
                 name);
    if (count == KEPT_MOST_LINES)
        log_line("%s: only the first %d of those lines are known; others may be written again",
                 name, KEPT_MOST_LINES);
}

/* Gives the file up to `most` lines from `start` on, in place of any that it had. */
static struct sequel read_kept(sb_file *file, const char *name, const struct file_point *start,
                               uint64_t most)
{
    g_clear_pointer(&file->kept, kept_free);
    file->kept = kept_new(name, most);
    return sequel_read(file, start, file->kept);
}

static void resume_file(sb_file *file, const struct mark *mark, const char *instance,
                        uint64_t next_seq)
{
    g_autofree char *name = g_strdup_printf("plugin %s: %s", instance, file->mark.path);
    const struct kept_part *earlier = &mark->kept;
    struct kept_part *part = &file->mark.kept;
    struct sequel sequel = read_kept(file, name, &mark->at, KEPT_MOST_LINES);
    uint64_t found = kept_count(file->kept);
    uint64_t unsure = sequel.is_exact ? 0 : found;

    report(name, sequel, found);
    *part = (struct kept_part){mark->at, found, unsure, next_seq};
    /* An earlier restore's lines may be still to come. */
    if (earlier->count > 0) {
        sequel = read_kept(file, name, &earlier->start, found ? KEPT_MOST_LINES : earlier->count);
        part->start = earlier->start;
        part->count = kept_count(file->kept);
        if (!sequel.is_exact)
            part->passed = part->count;
        else if (found > 0)
            part->passed = part->count - MIN(part->count, found - unsure);
        else
            *part = *earlier;
    }
    kept_begin(file->kept, part->passed);
    if (part->count == 0)
        g_clear_pointer(&file->kept, kept_free);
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
