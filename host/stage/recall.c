/* Builds the stage's memory again from the journal. Nothing is decided anew: events, amendments
 * and memos say what was decided. */
#include "stage/calls.h"

enum {
    RECALL_REACH = 128 << 20
};

uint64_t calls_recall_from(void *state)
{
    struct calls *calls = state;
    uint64_t head = journal_head(calls->journal).offset;
    uint64_t from = MAX(journal_tail(calls->journal), head - MIN(head, RECALL_REACH));

    calls->blind_until_ns = from > 0 ? INT64_MAX : 0;
    return from;
}

/* A total that is further on than the calls that were recalled goes on from where it was. */
static void resume_sum(struct calls *calls, struct run *run, const struct event *event)
{
    if (calls->blind_until_ns && event->traits & EVENT_INFERRED &&
        event->run.total_cost_picousd != run->sum.picousd)
        run->sum = call_sum_of_run(event);
}

static void recall_run(struct calls *calls, const struct call_note *note, bool is_held)
{
    const struct record *record = calls->passage->record;
    struct run *run = note->is_remembered ? run_find(calls, record->key) : NULL;

    if (!run || !note->is_traced)
        run = run_describe(calls, record, note);
    else
        run_set_form(calls, run, record);
    run->has_ended = true;
    run->is_session = (record->traits & EVENT_IN_SESSION) != 0;
    run->counts_as_run = run->was_delivered = run->is_shown = !is_held;
    if (is_held)
        waiting_add(calls, run);
    else
        resume_sum(calls, run, passage_event(calls->passage));
}

static void recall_copy(struct calls *calls, const struct call_note *note, sb_key lead_key)
{
    const struct record *record = calls->passage->record;
    struct report *lead = report_lead(calls, report_find(calls, lead_key));
    struct report *copy = report_find(calls, record->key);
    struct report *former = report_lead(calls, copy);

    if (lead_key.low == 0)
        report_add_late(calls, record, note);
    if (!lead)
        return;
    if (!former)
        report_add_copy(calls, record, note, lead);
    else if (former != lead)
        report_regroup(calls, former, lead);
    else
        copies_widen(calls, copy, record, note);
}

static void recall_amendment(struct calls *calls, struct event *event)
{
    const sb_amendment *amendment = &event->amendment;

    if (!record_read_forms(event, calls->forms))
        return;
    const struct record *form = (const struct record *)event->packed_forms[1].ptr;
    const struct event *now = (const struct event *)amendment->now;
    const sb_event *any = amendment->now ? amendment->now : amendment->was;
    bool is_run = any->kind == SB_KIND_AGENT_RUN_COMPLETE;
    struct run *run = is_run ? run_find(calls, any->key) : NULL;
    struct report *lead = is_run ? NULL : report_find(calls, any->key);

    if (run) {
        run->revision = (uint32_t)amendment->revision;
        run->is_shown = run->counts_as_run = now != NULL;
        if (now && run_set_form(calls, run, form))
            resume_sum(calls, run, now);
    } else if (lead && lead->lead == lead->entry.ref) {
        uint64_t key = now ? run_key_of(now->base.service, *event_agent_id(now)) : 0;
        struct run *former = run_at(calls, lead->run);

        lead->revision = (uint32_t)amendment->revision;
        report_replace(calls, lead, form,
                       former && former->entry.key == key ? former : run_open(calls, key, form));
    }
}

/* `memo` is the one that holds the passage's record, or NULL. */
static void recall_event(struct calls *calls, const struct record *memo)
{
    struct passage *passage = calls->passage;
    const struct record *record = passage->record;
    struct call_note note;

    passage->is_read = record_read(record, &passage->event, passage->labels);
    if (!passage->is_read || !call_note_take(&passage->event, &note))
        return;
    calls_preview(calls, passage, &note);
    if (record->kind == SB_KIND_AMENDMENT)
        recall_amendment(calls, &passage->event);
    else if (record->kind == SB_KIND_AGENT_RUN_COMPLETE)
        recall_run(calls, &note, memo != NULL);
    else if (memo)
        recall_copy(calls, &note, memo->key);
    else
        report_add_lead(calls, record, &note,
                        kind_is_model_call(record->kind) ? run_open(calls, note.run, record)
                                                         : NULL);
}

static void recall_memo(struct calls *calls, const struct record *memo)
{
    const struct record *inner = memo_record(memo);

    if (memo->flags == MEMO_LINKS) {
        calls_preview(calls, calls->passage, NULL);
    } else if (memo->flags == MEMO_VERSION) {
        version_recall(calls, memo);
    } else if (inner) {
        calls->passage->record = inner;
        recall_event(calls, memo);
        calls->passage->record = memo;
    }
}

void calls_recall(void *state, struct passage *passage)
{
    struct calls *calls = state;
    uint32_t kind = passage->record->kind;

    calls->passage = passage;
    calls->blind_until_ns = MIN(calls->blind_until_ns, passage->now_ns);
    if (kind == EVENT_MEMO)
        recall_memo(calls, passage->record);
    else if (kind == SB_KIND_AMENDMENT || EVENT_AMENDED_KINDS & 1U << kind)
        recall_event(calls, NULL);
    /* Runs stay stale, since a crash may have come before the amendment of their totals. */
    g_array_set_size(calls->stale_spans, 0);
    g_array_set_size(calls->stale_reports, 0);
    growth_keep(calls);
}
