/* The latest keys that a stage has seen. They are kept or undone with the append, and outlast
 * a restart. These functions take a stage's `state`, so most can stand in its struct stage. */
#ifndef HOST_STAGE_KEY_STORE_H
#define HOST_STAGE_KEY_STORE_H

#include "base/log.h"
#include "stage/idlog.h"
#include "stage/stage.h"

struct key_store {
    struct journal *journal;
    struct seen *seen;
    uint64_t window;
    GArray *new_keys; /* Not yet in a snapshot. Those from `kept_keys` on may still be undone. */
    guint kept_keys;
    uint64_t end; /* Of the last append. */

    /* For the thread that saves. */
    struct idlog *idlog; /* NULL if keys are not stored. */
    GArray *unsaved_keys;
    uint64_t unsaved_end;
    uint64_t saved_end; /* The journal must keep what follows this. */
    struct complaint save_failures;
};

/* Its files in the state folder are NAME.0 and NAME.1. */
struct key_store *key_store_open(const struct stage_setup *setup, const char *name, GError **error);
void key_store_close(void *state);

/* False if the key is there already. */
static inline bool key_store_add(struct key_store *store, sb_key key, int64_t now_ns)
{
    if (store->window == 0)
        return true;
    if (!seen_add(store->seen, key, now_ns))
        return false;
    g_array_append_val(store->new_keys, key);
    return true;
}

void key_store_keep(void *state, uint64_t end);
void key_store_undo(void *state);
uint64_t key_store_recall_from(void *state);
void key_store_snapshot(void *state);
void key_store_save(void *state);

#endif
