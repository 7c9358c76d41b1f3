/* A plugin's files, kept in step with its commits. */
#include "base/io.h"
#include "worker/internal.h"
#include "worker/output.h"

#include <signalbus/text.h>

enum {
    BULKY_BUFFER = 64 << 10
};

#define FOR_EACH_FILE(file, worker)                                                                \
    for (sb_file **next = (sb_file **)(worker)->files->pdata, *file; ((file) = *next); next++)

static void file_free(void *data)
{
    sb_file *file = data;

    if (!file)
        return;
    io_close(&file->fd);
    g_string_free(file->buffer, true);
    g_free(file->mark.path);
    g_free(file);
}

static sb_file *api_open_file(const sb_host *host, const char *path)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GError) error = NULL;
    sb_file *file = g_new(sb_file, 1);

    *file = (sb_file){{g_strdup(path ? path : "-")}, .fd = -1, .buffer = g_string_new(NULL)};
    g_ptr_array_insert(worker->files, (int)worker->files->len - 1, file);
    if (worker->control->phase == PHASE_CHECK
            ? output_probe(file->mark.path, &error)
            : output_open(file, worker->orders.files.durable, &error))
        return file;
    host->fail(host, SB_FAIL, "%s", error->message);
    g_ptr_array_remove(worker->files, file);
    return NULL;
}

static void api_write(const sb_host *host, sb_file *file, const char *data, size_t len)
{
    struct worker *worker = worker_of(host);

    sb_text_add(file->buffer, data, len);
    worker->unsettled = true;
    worker->bulky |= file->buffer->len > BULKY_BUFFER;
}

void files_remember(struct worker *worker)
{
    FOR_EACH_FILE (file, worker)
        file->remembered = file->buffer->len;
}

void files_forget_since(struct worker *worker)
{
    FOR_EACH_FILE (file, worker)
        g_string_truncate(file->buffer, file->remembered);
}

static void copy_marks(struct worker *worker)
{
    g_array_set_size(worker->committed.marks, 0);
    FOR_EACH_FILE (file, worker) {
        struct mark mark = file->mark;

        if (!file->is_ours)
            continue;
        mark.path = g_strdup(mark.path);
        g_array_append_val(worker->committed.marks, mark);
    }
}

/* A new file's length is stored before anything goes into it, so that a crash can be undone. */
static bool follow_rotation(struct worker *worker, sb_file *file, GError **error)
{
    if (file->unsynced || !output_has_moved(file))
        return true;
    if (!output_open(file, worker->orders.files.durable, error))
        return false;
    copy_marks(worker);
    return cursor_save(&worker->committed, &worker->orders.files, error);
}

bool files_write_out(struct worker *worker, GError **error)
{
    FOR_EACH_FILE (file, worker) {
        if (file->buffer->len &&
            !(follow_rotation(worker, file, error) && output_write(file, error)))
            return false;
    }
    return true;
}

bool files_sync(struct worker *worker, GError **error)
{
    FOR_EACH_FILE (file, worker) {
        if (!output_sync(file, worker->orders.files.durable, error))
            return false;
    }
    copy_marks(worker);
    return true;
}

void files_roll_back(struct worker *worker)
{
    const GArray *marks = worker->committed.marks;

    for (guint i = 0; i < marks->len && !worker->committed.progress.closed; i++)
        output_cut_to(&g_array_index(marks, struct mark, i));
}

void files_init(struct worker *worker)
{
    worker->api.open_file = api_open_file;
    worker->api.write = api_write;
    worker->files = g_ptr_array_new_with_free_func(file_free);
    g_ptr_array_add(worker->files, NULL);
}

void files_clear(struct worker *worker)
{
    g_ptr_array_unref(worker->files);
}
