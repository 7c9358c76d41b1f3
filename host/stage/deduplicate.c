/* The stage that drops an event whose key was seen before, also before a restart. */
#include "base/error.h"
#include "base/log.h"
#include "event/memo.h"
#include "stage/idlog.h"
#include "stage/stage.h"

#include <inttypes.h>

enum {
    QUIET_STRIDE = 1 << 20 /* How far the log of ids may lag when there are none to save. */
};

struct deduplicator {
    struct journal *journal;
    struct seen *seen;
    uint64_t window;
    GArray *new_keys; /* Not yet in a snapshot. Those from `kept_keys` on may still be undone. */
    guint kept_keys;
    uint64_t end; /* Of the last append. */

    /* For the thread that saves. */
    struct idlog *idlog; /* NULL if ids are not stored. */
    GArray *unsaved_keys;
    uint64_t unsaved_end;
    uint64_t saved_end;
    struct complaint save_failures;
};

static void close_stage(void *state)
{
    struct deduplicator *self = state;

    seen_free(self->seen);
    idlog_close(self->idlog);
    g_array_unref(self->new_keys);
    g_array_unref(self->unsaved_keys);
    g_free(self);
}

static bool load_ids(struct deduplicator *self, const char *state_dir, GError **error)
{
    uint64_t identity = journal_access(self->journal).shared->identity;

    self->idlog =
        idlog_open(state_dir, self->window, identity, self->seen, &self->saved_end, error);
    if (!self->idlog)
        return false;
    self->saved_end = MIN(self->saved_end, journal_head(self->journal).offset);
    journal_keep_from(self->journal, self->saved_end);
    return true;
}

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    struct deduplicator *self = g_new(struct deduplicator, 1);

    *self = (struct deduplicator){
        .journal = setup->journal,
        .seen = seen_new(setup->dedup_window),
        .window = setup->dedup_window,
        .new_keys = g_array_new(false, false, sizeof(sb_key)),
        .unsaved_keys = g_array_new(false, false, sizeof(sb_key)),
    };
    if (!self->seen)
        error_set(error, "dedup_window: there is no memory for %" PRIu64 " ids", self->window);
    if (!self->seen || (setup->state_dir && !load_ids(self, setup->state_dir, error)))
        g_clear_pointer(&self, close_stage);
    return self;
}

static void prefetch_keys(void *state, sb_str records)
{
    const struct deduplicator *self = state;

    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len) {
        if (record->traits & EVENT_DEDUPLICATE)
            seen_prefetch(self->seen, record->key);
    }
}

static bool is_new(struct deduplicator *self, const struct record *record, int64_t now_ns)
{
    sb_key key = record->key;

    if (!(record->traits & EVENT_DEDUPLICATE) || self->window == 0)
        return true;
    if (!seen_add(self->seen, key, now_ns))
        return false;
    g_array_append_val(self->new_keys, key);
    return true;
}

static void admit(void *state, struct passage *passage, const void *note)
{
    passage->is_duplicate = !is_new(state, passage->record, passage->now_ns);
}

static void keep(void *state, uint64_t end)
{
    struct deduplicator *self = state;

    if (!self->idlog)
        g_array_set_size(self->new_keys, 0);
    self->kept_keys = self->new_keys->len;
    self->end = end;
}

/* Events that were not journalled must count as new when they are sent again. */
static void undo(void *state)
{
    struct deduplicator *self = state;

    for (guint i = self->kept_keys; i < self->new_keys->len; i++)
        seen_remove(self->seen, g_array_index(self->new_keys, sb_key, i));
    g_array_set_size(self->new_keys, self->kept_keys);
}

static void report(void *state, struct stage_figures *figures)
{
    const struct deduplicator *self = state;

    figures->window = self->window;
    figures->ids = seen_count(self->seen);
    figures->oldest_id_ns = seen_oldest_ns(self->seen);
}

static uint64_t recall_from(void *state)
{
    return ((const struct deduplicator *)state)->saved_end;
}

static void notice(void *state, const struct record *record, int64_t now_ns)
{
    is_new(state, record, now_ns);
}

/* An event that was withheld is in a memo. */
static void recall(void *state, struct passage *passage)
{
    const struct record *record = passage->record;

    if (record->kind == EVENT_MEMO)
        record = memo_record(record);
    if (record)
        is_new(state, record, passage->now_ns);
}

static void snapshot(void *state)
{
    struct deduplicator *self = state;

    g_array_append_vals(self->unsaved_keys, self->new_keys->data, self->new_keys->len);
    g_array_set_size(self->new_keys, 0);
    self->kept_keys = 0;
    self->unsaved_end = self->end;
}

static void save(void *state)
{
    struct deduplicator *self = state;
    g_autoptr(GError) error = NULL;
    GArray *keys = self->unsaved_keys;

    if (!self->idlog || (keys->len == 0 && self->unsaved_end - self->saved_end < QUIET_STRIDE))
        return;
    /* An id must never outlast a crash that its event did not. */
    journal_sync(self->journal, self->unsaved_end);
    if (idlog_append(self->idlog, keys, self->unsaved_end, &error)) {
        g_array_set_size(keys, 0);
        self->saved_end = self->unsaved_end;
        journal_keep_from(self->journal, self->saved_end);
        return;
    }
    log_complain(&self->save_failures, "%s", error->message);
    if (keys->len > self->window)
        g_array_remove_range(keys, 0, keys->len - (guint)self->window);
}

const struct stage stage_deduplicate = {
    .kinds = BATCH_ALL_KINDS,
    .open = open_stage,
    .close = close_stage,
    .prefetch = prefetch_keys,
    .admit = admit,
    .notice = notice,
    .keep = keep,
    .undo = undo,
    .report = report,
    .recall_from = recall_from,
    .recall = recall,
    .snapshot = snapshot,
    .save = save,
};
