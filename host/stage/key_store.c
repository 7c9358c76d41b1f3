#include "stage/key_store.h"

#include "base/error.h"

#include <inttypes.h>

enum {
    QUIET_STRIDE = 1 << 20 /* How far the log may lag when there are no keys to save. */
};

void key_store_close(void *state)
{
    struct key_store *store = state;

    seen_free(store->seen);
    idlog_close(store->idlog);
    g_array_unref(store->new_keys);
    g_array_unref(store->unsaved_keys);
    g_free(store);
}

static bool load(struct key_store *store, const char *state_dir, const char *name, GError **error)
{
    uint64_t identity = journal_access(store->journal).shared->identity;

    store->idlog =
        idlog_open(state_dir, name, store->window, identity, store->seen, &store->saved_end, error);
    if (!store->idlog)
        return false;
    store->saved_end = MIN(store->saved_end, journal_head(store->journal).offset);
    return true;
}

struct key_store *key_store_open(const struct stage_setup *setup, const char *name, GError **error)
{
    struct key_store *store = g_new(struct key_store, 1);

    *store = (struct key_store){
        .journal = setup->journal,
        .seen = seen_new(setup->dedup_window),
        .window = setup->dedup_window,
        .new_keys = g_array_new(false, false, sizeof(sb_key)),
        .unsaved_keys = g_array_new(false, false, sizeof(sb_key)),
    };
    if (!store->seen)
        error_set(error, "dedup_window: there is no memory for %" PRIu64 " ids", store->window);
    if (!store->seen || (setup->state_dir && !load(store, setup->state_dir, name, error)))
        g_clear_pointer(&store, key_store_close);
    return store;
}

void key_store_keep(void *state, uint64_t end)
{
    struct key_store *store = state;

    if (!store->idlog)
        g_array_set_size(store->new_keys, 0);
    store->kept_keys = store->new_keys->len;
    store->end = end;
}

/* Events that were not journalled must count as new when they are sent again. */
void key_store_undo(void *state)
{
    struct key_store *store = state;

    for (guint i = store->kept_keys; i < store->new_keys->len; i++)
        seen_remove(store->seen, g_array_index(store->new_keys, sb_key, i));
    g_array_set_size(store->new_keys, store->kept_keys);
}

uint64_t key_store_recall_from(void *state)
{
    return ((const struct key_store *)state)->saved_end;
}

void key_store_snapshot(void *state)
{
    struct key_store *store = state;

    g_array_append_vals(store->unsaved_keys, store->new_keys->data, store->new_keys->len);
    g_array_set_size(store->new_keys, 0);
    store->kept_keys = 0;
    store->unsaved_end = store->end;
}

void key_store_save(void *state)
{
    struct key_store *store = state;
    g_autoptr(GError) error = NULL;
    GArray *keys = store->unsaved_keys;

    if (!store->idlog || (keys->len == 0 && store->unsaved_end - store->saved_end < QUIET_STRIDE))
        return;
    /* An id must never outlast a crash that its event did not. */
    journal_sync(store->journal, store->unsaved_end);
    if (idlog_append(store->idlog, keys, store->unsaved_end, &error)) {
        g_array_set_size(keys, 0);
        store->saved_end = store->unsaved_end;
        return;
    }
    log_complain_at(LEVEL_ERROR, &store->save_failures, "%s", error->message);
    if (keys->len > store->window)
        g_array_remove_range(keys, 0, keys->len - (guint)store->window);
}
