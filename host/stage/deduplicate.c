/* The stage that drops an event whose key was seen before, also before a restart. */
#include "event/foreign_key.h"
#include "event/memo.h"
#include "stage/key_store.h"

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    struct key_store *store = key_store_open(setup, "ids", error);

    if (store && store->idlog)
        journal_keep_from(store->journal, store->saved_end);
    return store;
}

static void prefetch_keys(void *state, sb_str records)
{
    const struct key_store *store = state;

    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len) {
        if (record->traits & EVENT_DEDUPLICATE)
            seen_prefetch(store->seen, record->key);
    }
}

/* An event of this host that had no id, and has come back in a span. */
static bool has_come_back(const struct key_store *store, const struct record *record)
{
    sb_key original = key_gather(record->key);

    return key_is_counted(original) && journal_made_key(store->journal, original);
}

static bool is_new(struct key_store *store, const struct record *record, int64_t now_ns)
{
    if (!(record->traits & EVENT_DEDUPLICATE))
        return true;
    return !has_come_back(store, record) && key_store_add(store, record->key, now_ns);
}

static void admit(void *state, struct passage *passage, const void *note)
{
    passage->is_duplicate = !is_new(state, passage->record, passage->now_ns);
}

static void report(void *state, struct stage_figures *figures)
{
    const struct key_store *store = state;

    figures->window = store->window;
    figures->ids = seen_count(store->seen);
    figures->oldest_id_ns = seen_oldest_ns(store->seen);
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

static void save(void *state)
{
    struct key_store *store = state;
    uint64_t before = store->saved_end;

    key_store_save(store);
    if (store->saved_end != before)
        journal_keep_from(store->journal, store->saved_end);
}

const struct stage stage_deduplicate = {
    .kinds = BATCH_ALL_KINDS,
    .open = open_stage,
    .close = key_store_close,
    .prefetch = prefetch_keys,
    .admit = admit,
    .notice = notice,
    .keep = key_store_keep,
    .undo = key_store_undo,
    .report = report,
    .recall_from = key_store_recall_from,
    .recall = recall,
    .snapshot = key_store_snapshot,
    .save = save,
};
