#include "worker/transaction.h"

#include "journal/aside.h"
#include "journal/store.h"

#include <fcntl.h>
#include <unistd.h>

void transaction_init(struct transaction *transaction, struct control *control,
                      const struct cursor_files *storage)
{
    *transaction = (struct transaction){
        .control = control,
        .storage = storage,
        .files = g_ptr_array_new_with_free_func(files_free),
        .aside = g_string_new(NULL),
        .emits = g_string_new(NULL),
    };
    g_ptr_array_add(transaction->files, NULL);
}

void transaction_clear(struct transaction *transaction)
{
    cursor_clear(&transaction->committed);
    saved_state_clear(&transaction->state);
    g_ptr_array_unref(transaction->files);
    g_string_free(transaction->aside, true);
    g_string_free(transaction->emits, true);
}

bool transaction_resume(struct transaction *transaction, const char *plugin_name, GError **error)
{
    struct cursor *cursor = &transaction->committed;

    if (!cursor_load(cursor, transaction->storage, error))
        return false;
    /* Another plugin under the same name would misread the state. */
    if (!g_str_equal(cursor->plugin, plugin_name))
        cursor_set_state(cursor, &(struct saved_state){0});
    saved_state_copy(&transaction->state, &cursor->state);
    transaction->progress = cursor->progress;
    transaction->progress.closed = false;
    return true;
}

bool transaction_store_start(struct transaction *transaction, const struct spec *spec,
                             const char *plugin_name, GError **error)
{
    struct cursor *cursor = &transaction->committed;

    /* With other options, it might not write the same lines again. */
    if (cursor->section == spec_identity(spec))
        files_roll_back(transaction);
    if (!files_resume(transaction, spec->name, error))
        return false;
    cursor->section = spec_identity(spec);
    g_free(cursor->plugin);
    cursor->plugin = g_strdup(plugin_name);
    cursor->progress = transaction->progress;
    return files_sync(transaction, error) && cursor_save(cursor, transaction->storage, error);
}

void transaction_save_state(struct transaction *transaction, const void *data, size_t len)
{
    struct saved_state *state = &transaction->state;

    if (state->bytes && state->size == len &&
        (len == 0 || memcmp(state->bytes->data, data, len) == 0))
        return;
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), data, (guint)len);
    saved_state_copy(state, &(struct saved_state){bytes, len, len});
    transaction->has_changes = true;
}

bool transaction_append_state(struct transaction *transaction, const void *data, size_t len)
{
    struct saved_state *state = &transaction->state;

    if (!state->bytes || state->size + len > saved_state_limit(state))
        return false;
    g_byte_array_append(state->bytes, data, (guint)len);
    state->size += len;
    if (len > 0)
        transaction->has_changes = true;
    return true;
}

void transaction_set_aside(struct transaction *transaction, struct event *event)
{
    transaction->progress.failed++;
    if (!transaction->storage->durable)
        return;
    aside_add(transaction->aside, &transaction->progress, event);
    transaction->has_changes = true;
    if (transaction->aside->len > DISK_SEGMENT)
        transaction->has_large_buffer = true;
}

static bool write_aside(struct transaction *transaction, GError **error)
{
    return aside_write(transaction->aside, &transaction->progress, transaction->storage, error);
}

bool transaction_write_out(struct transaction *transaction, GError **error)
{
    transaction->has_large_buffer = false;
    if (!files_write_out(transaction, error))
        return false;
    return transaction->aside->len < DISK_SEGMENT || write_aside(transaction, error);
}

/* Frees the disk space of events that were replayed. */
static void shrink_aside(const struct transaction *transaction, const struct progress *before)
{
    const struct progress *now = &transaction->committed.progress;
    int fd = transaction->storage->aside;

    /* Neither failure matters: the cursor says which part counts. */
    if (now->aside_size == 0 && before->aside_size > 0)
        (void)!ftruncate(fd, 0);
    else if (now->aside.at.offset > before->aside.at.offset && span_is_empty(&now->aside))
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)now->aside.at.offset);
}

static bool save_cursor(struct transaction *transaction, GError **error)
{
    struct cursor *cursor = &transaction->committed;
    struct progress *progress = &transaction->progress;
    struct progress before = cursor->progress;

    if (progress->aside.at.offset >= progress->aside_size) {
        progress->aside = (struct span){0};
        progress->aside_size = progress->aside_count = 0;
    }
    cursor->progress = *progress;
    cursor_set_state(cursor, &transaction->state);
    if (!cursor_save(cursor, transaction->storage, error)) {
        /* Which cursor the disk holds is unknown, so leave the files to the next start. */
        g_array_set_size(cursor->marks, 0);
        return false;
    }
    shrink_aside(transaction, &before);
    return true;
}

bool transaction_is_empty(const struct transaction *transaction)
{
    const struct progress *stored = &transaction->committed.progress;

    return !transaction->has_changes && memcmp(&transaction->progress, stored, sizeof *stored) == 0;
}

bool transaction_store(struct transaction *transaction, GError **error)
{
    if (!files_write_out(transaction, error) || !write_aside(transaction, error) ||
        !files_sync(transaction, error) || !save_cursor(transaction, error))
        return false;
    transaction->has_changes = false;
    return true;
}
