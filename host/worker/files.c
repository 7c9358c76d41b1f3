/* A plugin's files, kept in step with its commits. */
#include "base/io.h"
#include "worker/transaction.h"

#include <signalbus/text.h>

enum {
    LARGE_BUFFER = 64 << 10
};

#define FOR_EACH_FILE(file, transaction)                                                           \
    for (sb_file **next = (sb_file **)(transaction)->files->pdata, *file; ((file) = *next); next++)

void files_free(void *data)
{
    sb_file *file = data;

    if (!file)
        return;
    io_close(&file->fd);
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

/* A new file's length is stored before anything goes into it, so that a crash can be undone. */
static bool follow_rotation(struct transaction *transaction, sb_file *file, GError **error)
{
    if (file->unsynced || !output_has_moved(file))
        return true;
    if (!output_open(file, transaction->storage->durable, error))
        return false;
    copy_marks(transaction);
    return cursor_save(&transaction->committed, transaction->storage, error);
}

bool files_write_out(struct transaction *transaction, GError **error)
{
    FOR_EACH_FILE (file, transaction) {
        if (file->buffer->len &&
            !(follow_rotation(transaction, file, error) && output_write(file, error)))
            return false;
    }
    return true;
}

bool files_sync(struct transaction *transaction, GError **error)
{
    FOR_EACH_FILE (file, transaction) {
        if (!output_sync(file, transaction->storage->durable, error))
            return false;
    }
    copy_marks(transaction);
    return true;
}

void files_roll_back(struct transaction *transaction)
{
    const GArray *marks = transaction->committed.marks;

    for (guint i = 0; i < marks->len && !transaction->committed.progress.closed; i++)
        output_cut_to(&g_array_index(marks, struct mark, i));
}
