#include "stage/calls.h"

#include "base/error.h"
#include "common/clock.h"

enum {
    MOST_ROUNDS = 2 * DEEPEST_TRACE /* Runs that name each other as parents might never settle. */
};

static GArray *new_refs(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

static void close_stage(void *state)
{
    struct calls *calls = state;
    GArray *arrays[] = {calls->stale_spans,   calls->stale_reports, calls->stale_runs,
                        calls->waiting,       calls->was.labels,    calls->now.labels,
                        calls->other.labels,  calls->owner.labels,  calls->kept_stale_runs,
                        calls->growth.awaited};

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(calls->packed); i++)
        g_string_free(calls->packed[i], true);
    recent_clear(&calls->history);
    recent_clear(&calls->runs);
    event_forms_free(calls->forms);
    json_parser_free(calls->parser);
    g_free(calls);
}

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    struct calls *calls = g_new0(struct calls, 1);
    struct draft *drafts[] = {&calls->was, &calls->now, &calls->other, &calls->owner};

    calls->journal = setup->journal;
    calls->session_timeout_ns = MIN(setup->session_timeout_ms, INT64_MAX / NS_PER_MS) * NS_PER_MS;
    calls->stale_spans = new_refs();
    calls->stale_reports = new_refs();
    calls->stale_runs = new_refs();
    calls->kept_stale_runs = new_refs();
    calls->waiting = waiting_new();
    calls->forms = event_forms_new();
    calls->parser = json_parser_new();
    for (size_t i = 0; i < G_N_ELEMENTS(drafts); i++)
        drafts[i]->labels = g_array_new(false, false, sizeof(sb_label));
    for (size_t i = 0; i < G_N_ELEMENTS(calls->packed); i++)
        calls->packed[i] = g_string_new(NULL);
    if (growth_init(calls, setup->call_memory))
        return calls;
    error_set(error, "there is not the memory to remember calls");
    close_stage(calls);
    return NULL;
}

static bool mark_stale(struct calls *calls, const struct span *span, void *data)
{
    if (span->kind == SB_KIND_AGENT_RUN_COMPLETE)
        run_mark_stale(calls, run_at(calls, span->item));
    else if (span->item)
        g_array_append_val(calls->stale_reports, span->item);
    return true;
}

static void mark_empty_twin(struct calls *calls, const struct span *span)
{
    if (span->kind == SB_KIND_AGENT_RUN_COMPLETE && span->first_child)
        run_mark_stale(calls, span_twin_run(calls, span, false));
}

/* The run above may have turned out to be a wrapper. */
static void mark_run_above(struct calls *calls, const struct span *span)
{
    for (int depth = 0; depth < DEEPEST_TRACE && (span = recent_at(&calls->history, span->parent));
         depth++) {
        struct run *run = span_run(calls, span);

        if (run && run->sum.calls == 0)
            run_mark_stale(calls, run);
    }
}

static void mark_spans(struct calls *calls)
{
    for (guint i = 0; i < calls->stale_spans->len; i++) {
        const struct span *span =
            recent_at(&calls->history, g_array_index(calls->stale_spans, uint32_t, i));

        if (!span)
            continue;
        mark_stale(calls, span, NULL);
        span_walk(calls, span, mark_stale, NULL);
        mark_run_above(calls, span);
        mark_empty_twin(calls, span);
    }
    g_array_set_size(calls->stale_spans, 0);
}

void calls_settle_reports(struct calls *calls)
{
    for (guint i = calls->stale_reports->len; i-- > 0;) {
        uint32_t ref = g_array_index(calls->stale_reports, uint32_t, i);
        struct report *lead = report_lead(calls, recent_at(&calls->history, ref));

        if (!lead || !lead->is_shown ||
            !(run_form(calls, run_at(calls, lead->run)) || owner_of_call(calls, lead).run))
            continue;
        draft_read(&calls->now, report_form(calls, lead));
        report_settle(calls, lead);
    }
    g_array_set_size(calls->stale_reports, 0);
}

static void settle_runs(struct calls *calls)
{
    guint count = calls->stale_runs->len;

    for (guint i = 0; i < count; i++) {
        struct run *run = run_at(calls, g_array_index(calls->stale_runs, uint32_t, i));

        if (!run)
            continue;
        RUN_CHANGE(calls, run);
        run->is_stale = false;
        run_settle(calls, run, NULL);
    }
    g_array_remove_range(calls->stale_runs, 0, count);
}

static bool has_stale(const struct calls *calls)
{
    return calls->stale_spans->len + calls->stale_reports->len + calls->stale_runs->len > 0;
}

static void catch_up(void *state, struct passage *passage)
{
    struct calls *calls = state;

    calls->passage = passage;
    for (int round = 0; round < MOST_ROUNDS && has_stale(calls); round++) {
        mark_spans(calls);
        copies_drop_sums(calls);
        calls_settle_reports(calls);
        settle_runs(calls);
    }
    calls->parcel_start = calls->history.end.ref;
    calls->started_span = 0;
    calls->has_new_run = false;
}

static void tick(void *state, struct passage *passage, bool is_final)
{
    catch_up(state, passage);
    waiting_end(state, is_final);
    catch_up(state, passage);
}

static void add_links(struct calls *calls, sb_str links)
{
    struct span_link link;

    for (size_t at = 0; at + sizeof link <= links.len; at += sizeof link) {
        memcpy(&link, links.ptr + at, sizeof link);
        span_add(calls, &link, SB_KIND_CUSTOM);
    }
}

static void add_run(struct calls *calls, struct span *span, const struct call_note *note)
{
    struct run *run = run_describe(calls, calls->passage->record, note);

    HISTORY_CHANGE(calls, span);
    span->item = run->entry.ref;
    run->span = span->entry.ref;
    if (span->parent)
        g_array_append_val(calls->stale_spans, run->span);
    owner_announce(calls, run, passage_event(calls->passage));
}

void calls_preview(struct calls *calls, struct passage *passage, const struct call_note *note)
{
    const struct record *record = passage->record;

    calls->passage = passage;
    if (record->kind == EVENT_MEMO && record->flags == MEMO_LINKS)
        add_links(calls, memo_content(record));
    if (!(EVENT_AMENDED_KINDS & 1U << record->kind) || !note->is_traced)
        return;
    struct span *span = span_add(calls, &note->link, record->kind);
    if (record->kind == SB_KIND_AGENT_RUN_COMPLETE && span->kind == record->kind && !span->item)
        add_run(calls, span, note);
}

static void prefetch_key(const struct recent *table, uint64_t key, enum prefetch_depth depth)
{
    if (!key)
        return;
    const uint32_t *bucket = recent_bucket(table, key);

    __builtin_prefetch(depth == PREFETCH_BUCKET ? bucket : recent_at(table, *bucket));
    __asm__ volatile(""); /* GCC drops calls to a function that only prefetches. */
}

static void prefetch_note(void *state, const struct record *record, const void *room,
                          enum prefetch_depth depth)
{
    const struct calls *calls = state;
    const struct call_note *note = room;

    if (!(EVENT_AMENDED_KINDS & 1U << record->kind))
        return;
    if (note->is_traced) {
        prefetch_key(&calls->history, note->link.span, depth);
        prefetch_key(&calls->history, note->link.parent, depth);
    }
    if (record->kind != SB_KIND_TOOL_CALL_COMPLETE)
        prefetch_key(&calls->runs, note->run, depth);
    if (!note->is_remembered)
        return;
    prefetch_key(&calls->history, note->identity.response, depth);
    /* These are added without a search. */
    if (depth == PREFETCH_BUCKET) {
        prefetch_key(&calls->history, record->key.low, depth);
        prefetch_key(&calls->history, copies_counts_key(&note->identity), depth);
    }
}

static void preview(void *state, struct passage *passage, const void *note)
{
    calls_preview(state, passage, note);
}

/* Gives the passage's event to its run, and returns that. It is read only if it may change. */
static struct run *attribute(struct calls *calls, const struct call_note *note)
{
    struct passage *passage = calls->passage;
    const struct record *record = passage->record;
    const struct span *span =
        note->is_traced && note->link.parent ? recent_find(&calls->history, note->link.span) : NULL;
    struct run *traced =
        owner_of_span(calls, span, record->kind, note->start_ns, record->ts_ns).run;
    struct run *named = NULL;

    if (traced && !note->lacks_run && traced->entry.key != note->run)
        traced = NULL;
    if (!traced && kind_is_model_call(record->kind))
        named = run_open(calls, note->run, record);
    if (!traced && (!named || !named->form || named->is_session))
        return named;
    struct event *event = passage_event(passage);
    struct run *run = owner_apply(calls, event, passage->labels, traced, named);
    passage->replacement = form_pack(calls, event);
    return run;
}

static void admit_repeat(struct calls *calls, const struct call_note *note, bool follows_start)
{
    struct passage *passage = calls->passage;
    struct report *copy = report_find(calls, passage->record->key);

    if (!copy || note->is_stand_in)
        return;
    passage->withholds_previous = follows_start;
    if (copies_repeat(calls, copy, note)) {
        passage->is_duplicate = false;
        passage->is_withheld = true;
    }
}

/* It may be the last of those that a call above it adds up, or show the run above to be a copy. */
static void mark_above(struct calls *calls, const struct call_note *note)
{
    const struct span *span =
        note->is_traced ? recent_find(&calls->history, note->link.span) : NULL;

    if (span && span_outer_call(calls, span))
        mark_stale(calls, span, NULL);
    if (span && calls->passage->is_copy)
        mark_run_above(calls, span);
}

static void admit_call(struct calls *calls, const struct call_note *note, bool follows_start)
{
    struct passage *passage = calls->passage;

    if (passage->is_duplicate) {
        admit_repeat(calls, note, follows_start);
    } else if (note->is_remembered && copies_absorb(calls, note)) {
        passage->is_withheld = passage->is_copy = true;
        passage->withholds_previous = follows_start;
    } else {
        struct run *run = attribute(calls, note);

        report_add_lead(calls, passage->replacement ? passage->replacement : passage->record, note,
                        run);
    }
    mark_above(calls, note);
}

static void admit(void *state, struct passage *passage, const void *room)
{
    struct calls *calls = state;
    const struct call_note *note = room;

    /* Never between a start and its end, which may both have to be withheld. */
    if (calls->has_new_run && (passage->record->kind == SB_KIND_TOOL_CALL_STARTED ||
                               passage->record->kind == SB_KIND_AGENT_RUN_COMPLETE))
        catch_up(calls, passage);
    bool follows_start = note->is_traced && calls->started_span == note->link.span;
    calls->passage = passage;
    calls->started_span = 0;
    passage->is_uncounted |= note->is_stand_in;
    switch (passage->record->kind) {
    case SB_KIND_MODEL_CALL_STARTED:
    case SB_KIND_TOOL_CALL_STARTED:
        if (passage->is_duplicate)
            break;
        calls->started_span = note->link.span;
        attribute(calls, note);
        break;
    case SB_KIND_AGENT_RUN_COMPLETE:
        if (!passage->is_duplicate)
            run_admit(calls, note);
        break;
    case SB_KIND_AMENDMENT:
        version_admit(calls);
        break;
    case EVENT_MEMO:
        break;
    default:
        admit_call(calls, note, follows_start);
    }
}

static void keep(void *state, uint64_t end)
{
    struct calls *calls = state;

    growth_keep(calls);
    calls->parcel_start = calls->history.end.ref;
    g_array_set_size(calls->kept_stale_runs, 0);
    g_array_append_vals(calls->kept_stale_runs, calls->stale_runs->data, calls->stale_runs->len);
}

static void undo(void *state)
{
    struct calls *calls = state;
    GArray *kept = calls->kept_stale_runs;

    growth_undo(calls);
    calls->parcel_start = calls->history.end.ref;
    g_array_set_size(calls->stale_spans, 0);
    g_array_set_size(calls->stale_reports, 0);
    g_array_set_size(calls->stale_runs, 0);
    g_array_append_vals(calls->stale_runs, kept->data, kept->len);
}

const struct stage stage_calls = {
    .kinds = BATCH_WITH_MEMOS & ~(1U << SB_KIND_CUSTOM),
    .sees_duplicates = true,
    .take_note = call_note_take,
    .note_size = sizeof(struct call_note),
    .open = open_stage,
    .close = close_stage,
    .prefetch_note = prefetch_note,
    .preview = preview,
    .catch_up = catch_up,
    .admit = admit,
    .tick = tick,
    .keep = keep,
    .undo = undo,
    .recall_from = calls_recall_from,
    .recall = calls_recall,
};
