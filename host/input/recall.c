/* Carries ids, open runs and open traces across a restart of the daemon. */
#include "base/error.h"
#include "base/lock.h"
#include "input/internal.h"

enum {
    RUNS_REACH = 128 << 20, /* How far back a restart looks for the calls of open runs. */
    QUIET_STRIDE = 1 << 20, /* How far the log of ids may lag when there are none to save. */
};

static void recall_batch(struct intake *intake, const struct batch *batch, bool keys, bool runs)
{
    struct event event;

    RECORD_FOR_EACH (record, batch_records(batch), batch_records_end(batch)) {
        sb_key key = record->key;
        unsigned kind = 1U << record->kind;

        if (keys && record->traits & EVENT_DEDUPLICATE &&
            seen_add(intake->seen, key, batch->arrival_ns))
            g_array_append_val(intake->new_keys, key);
        if (!runs || !((RUNS_KINDS | OTLP_RECALLED_KINDS) & kind) ||
            !record_read(record, &event, intake->labels))
            continue;
        if (RUNS_KINDS & kind)
            runs_observe(intake->runs, &event);
        if (OTLP_RECALLED_KINDS & kind && event.base.span_id.ptr)
            otlp_recall(intake->rules.otlp, &event);
    }
    runs_keep(intake->runs);
}

bool intake_recall(struct intake *intake, const char *state_dir, GError **error)
{
    struct journal *journal = intake->journal;
    uint64_t head = intake->end = journal_head(journal).offset;
    uint64_t runs_from = MAX(journal_tail(journal), head - MIN(head, RUNS_REACH));
    struct reader reader;

    intake->idlog =
        idlog_open(state_dir, intake->status.window, journal_access(journal).shared->identity,
                   intake->seen, &intake->saved_end, error);
    if (!intake->idlog)
        return false;
    intake->saved_end = MIN(intake->saved_end, head);
    journal_keep_from(journal, intake->saved_end);
    if (runs_from > 0)
        runs_missed_some(intake->runs);

    uint64_t offset = MAX(journal_tail(journal), MIN(runs_from, intake->saved_end));
    journal_reader_init(journal, &reader);
    for (const struct batch *batch; (batch = reader_next(&reader, offset, head, BATCH_ALL_KINDS));
         offset = batch_end(batch).offset)
        recall_batch(intake, batch, batch->position >= intake->saved_end,
                     batch->position >= runs_from);
    errno = reader.error;
    bool ok = !reader.error || error_set_errno(error, "cannot read the journal");
    reader_clear(&reader);
    return ok;
}

static uint64_t take_new_keys(struct intake *intake)
{
    LOCKED(&intake->lock);
    g_array_append_vals(intake->unsaved_keys, intake->new_keys->data, intake->new_keys->len);
    g_array_set_size(intake->new_keys, 0);
    return intake->end;
}

void intake_save_ids(struct intake *intake)
{
    g_autoptr(GError) error = NULL;
    GArray *keys = intake->unsaved_keys;
    uint64_t end = take_new_keys(intake);

    if (keys->len == 0 && end - intake->saved_end < QUIET_STRIDE)
        return;
    /* An id must never outlast a crash that its event did not. */
    journal_sync(intake->journal, end);
    if (idlog_append(intake->idlog, keys, end, &error)) {
        g_array_set_size(keys, 0);
        intake->saved_end = end;
        journal_keep_from(intake->journal, end);
        return;
    }
    log_complain(&intake->save_failures, "%s", error->message);
    if (keys->len > intake->status.window)
        g_array_remove_range(keys, 0, keys->len - (guint)intake->status.window);
}
