/* A plugin's files, kept in step with its commits. */
#include "base/file_lock.h"
#include "worker/transaction.h"

#include <signalbus/text.h>
#include <unistd.h>

enum {
    LARGE_BUFFER = 64 << 10
};

void files_free(void *data)
{
    sb_file *file = data;

    if (!file)
        return;
    file_lock_close(&file->fd);
    g_clear_pointer(&file->kept, kept_free);
    g_string_free(file->buffer, true);
    g_free(file->mark.path);
    g_free(file);
}

sb_file *files_open(struct transaction *transaction, const char *path, bool probe, GError **error)
{
    sb_file *file = g_new(sb_file, 1);

    *file = (sb_file){{g_strdup(path)}, .fd = -1, .buffer = g_string_new(NULL)};
    if (!(probe ? output_probe(path, error)
                : output_open(file, transaction->storage->durable, error))) {
        files_free(file);
        return NULL;
    }
    g_ptr_array_insert(transaction->files, (int)transaction->files->len - 1, file);
    return file;
}

void files_append(struct transaction *transaction, sb_file *file, sb_str data)
{
    sb_text_add(file->buffer, data.ptr, data.len);
    transaction->has_changes = true;
    if (file->buffer->len > LARGE_BUFFER)
        transaction->has_large_buffer = true;
}

void files_remember(struct transaction *transaction)
{
    FOR_EACH_FILE (file, transaction)
        file->remembered = file->buffer->len;
}

void files_forget_since(struct transaction *transaction)
{
    FOR_EACH_FILE (file, transaction)
        g_string_truncate(file->buffer, file->remembered);
}

void files_leave_out_kept(struct transaction *transaction, const struct event *event)
{
    uint64_t seq = event ? event->base.seq : transaction->committed.progress.live.seq;

    FOR_EACH_FILE (file, transaction) {
        if (file->kept)
            kept_leave_out(file->kept, file->buffer, file->remembered, event,
                           seq < file->mark.kept.before_seq);
    }
}

void files_remove_created(struct transaction *transaction)
{
    FOR_EACH_FILE (file, transaction) {
        if (file->is_ours && file->was_created && file->end == 0 && !output_has_moved(file))
            unlink(file->mark.path);
    }
}

static void copy_marks(struct transaction *transaction)
{
    g_array_set_size(transaction->committed.marks, 0);
    FOR_EACH_FILE (file, transaction) {
        struct mark mark = file->mark;

        if (!file->is_ours)
            continue;
        mark.path = g_strdup(mark.path);
        g_array_append_val(transaction->committed.marks, mark);
    }
}

static bool reopen(struct transaction *transaction, sb_file *file, GError **error)
{
    /* To open a named pipe waits for its reader. */
    if (transaction->storage->durable && output_is_special(file->mark.path))
        control_set_phase(transaction->control, PHASE_OUTPUT);
    bool is_open = output_open(file, transaction->storage->durable, error);

    control_set_phase(transaction->control, PHASE_HOST);
    return is_open;
}

/* A rotated file may be compressed and deleted at once, so nothing more goes into it. */
static bool follow_rotation(struct transaction *transaction, sb_file *file, GError **error)
{
    if (!output_has_moved(file))
        return true;
    /* The stored mark stays in the old file, so that a start finds these lines in both. */
    if (file->unsynced)
        return output_sync(file, transaction->storage->durable, error) &&
               reopen(transaction, file, error);
    if (!reopen(transaction, file, error))
        return false;
    /* The new file's length is stored first, so that a crash can be undone. */
    copy_marks(transaction);
    return cursor_save(&transaction->committed, transaction->storage, error);
}

bool files_write_out(struct transaction *transaction, GError **error)
{
    struct note_place place = {transaction->storage->writes};

    FOR_EACH_FILE (file, transaction) {
        if (file->buffer->len && !(follow_rotation(transaction, file, error) &&
                                   output_write(file, place, transaction->control, error)))
            return false;
        if (file->is_ours)
            place.number++;
    }
    return true;
}

static void note_kept_lines(const struct transaction *transaction, sb_file *file)
{
    struct kept_part *part = &file->mark.kept;

    part->passed = kept_passed(file->kept);
    if (transaction->progress.live.seq >= part->before_seq && kept_is_stale(file->kept)) {
        g_clear_pointer(&file->kept, kept_free);
        *part = (struct kept_part){0};
    }
}

bool files_sync(struct transaction *transaction, GError **error)
{
    FOR_EACH_FILE (file, transaction) {
        if (!output_sync(file, transaction->storage->durable, error))
            return false;
        if (file->kept)
            note_kept_lines(transaction, file);
    }
    copy_marks(transaction);
    return true;
}
