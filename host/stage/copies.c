/* Makes one call of the reports that a search brings together. */
#include "stage/agree.h"
#include "stage/model_names.h"
#include "stage/search.h"

static void absorb(struct calls *calls, struct report *lead, const struct event *other,
                   enum merge_mode mode)
{
    draft_read(&calls->now, report_form(calls, lead));
    merge_copies(&calls->now.event, calls->now.labels, other, mode, calls->passage->pricer);
    report_settle(calls, lead);
}

static void add_memo(struct calls *calls, const struct record *copy, const struct report *lead)
{
    memo_append(calls->passage->added, MEMO_COPY, report_form(calls, lead)->key,
                (sb_str){(const char *)copy, copy->size});
}

/* The same relation, seen from the other side. */
static enum merge_mode reverse(enum merge_mode mode)
{
    if (mode == MERGE_PEER)
        return mode;
    return mode == MERGE_KEPT_IS_SUM ? MERGE_OTHER_IS_SUM : MERGE_KEPT_IS_SUM;
}

/* Of two calls that turn out to be one, the older stays. */
static void unite_two(struct calls *calls, struct report *own, const struct search *search)
{
    const struct recent *history = &calls->history;
    bool own_stays =
        recent_age(history, own->entry.ref) > recent_age(history, search->best->entry.ref);
    struct report *lead = own_stays ? own : search->best;
    struct report *loser = own_stays ? search->best : own;
    const struct record *form = report_form(calls, loser);

    report_amend(calls, loser, NULL, NULL);
    add_memo(calls, form, lead);
    report_regroup(calls, loser, lead);
    absorb(calls, lead, draft_read(&calls->other, form),
           own_stays ? reverse(search->mode) : search->mode);
}

void copies_unite(struct calls *calls, struct report *copy, const struct event *event,
                  const struct call_note *note)
{
    struct search search = {calls, note, event, .self = *copy};
    uint32_t ref = copy->entry.ref;

    for (struct report *own; (own = report_lead(calls, recent_at(&calls->history, ref)));) {
        search.lead = own;
        /* Or a report without counts would join any two calls. */
        if (call_says_nothing(event))
            search.event = draft_read(&calls->other, report_form(calls, own));
        if (!own->is_shown || !search_find(&search))
            return;
        unite_two(calls, own, &search);
    }
}

static void drop_if_sum(struct calls *calls, const struct span *span)
{
    const struct report *copy = recent_at(&calls->history, span->item);
    struct report *lead = report_lead(calls, copy);

    if (!lead || !lead->is_shown)
        return;
    struct search search = {
        .calls = calls,
        .event = draft_read(&calls->other, report_form(calls, lead)),
        .lead = lead,
        .self = *copy,
    };
    if (search_parts(&search))
        unite_two(calls, lead, &search);
}

void copies_drop_sums(struct calls *calls)
{
    g_autoptr(GHashTable) tried = NULL;

    for (guint i = 0; i < calls->stale_reports->len; i++) {
        const struct report *copy =
            recent_at(&calls->history, g_array_index(calls->stale_reports, uint32_t, i));
        const struct span *span = copy ? recent_at(&calls->history, copy->span) : NULL;
        struct span *outer = span ? span_outer_call(calls, span) : NULL;

        if (!outer)
            continue;
        if (!tried)
            tried = g_hash_table_new(NULL, NULL);
        if (g_hash_table_add(tried, outer))
            drop_if_sum(calls, outer);
    }
}

/* A call that has been forgotten cannot be amended, but its copy must not count again. */
static bool drop_if_late(struct calls *calls, const struct call_note *note)
{
    const struct record *record = calls->passage->record;

    if (!calls->passage->was_reported)
        return false;
    report_add_late(calls, record, note);
    memo_append(calls->passage->added, MEMO_COPY, (sb_key){0},
                (sb_str){(const char *)record, record->size});
    return true;
}

bool copies_absorb(struct calls *calls, const struct call_note *note)
{
    const struct record *record = calls->passage->record;
    const struct span *span =
        note->is_traced ? recent_find(&calls->history, note->link.span) : NULL;
    struct search search = {
        .calls = calls,
        .note = note,
        .lead = &search.self,
        .self = {.start_ns = note->start_ns,
                 .end_ns = record->ts_ns,
                 .reporter = note->identity.reporter,
                 .span = span ? span->entry.ref : 0,
                 .kind = record->kind,
                 .is_blank = note->identity.counts == NO_COUNTS},
    };

    if (!search_find(&search))
        return !search.knows_key && drop_if_late(calls, note);
    const struct event *event = passage_event(calls->passage);
    struct report *copy = report_add_copy(calls, record, note, search.best);

    absorb(calls, search.best, event, search.mode);
    add_memo(calls, record, search.best);
    copies_unite(calls, copy, event, note);
    return true;
}

/* A log record knows neither its span's start nor its parent. */
void copies_widen(struct calls *calls, struct report *copy, const struct record *record,
                  const struct call_note *note)
{
    HISTORY_CHANGE(calls, copy);
    copy->start_ns = MIN(copy->start_ns, note->start_ns);
    copy->end_ns = MAX(copy->end_ns, record->ts_ns);
    copies_index(calls, copy, &note->identity);
}

bool copies_repeat(struct calls *calls, struct report *copy, const struct call_note *note)
{
    const struct record *record = calls->passage->record;
    struct report *lead = report_lead(calls, copy);

    if (!lead || !lead->is_shown || copy->input_revision || !kind_is_model_call(copy->kind) ||
        note->identity.is_total)
        return false;
    const struct record *form = report_form(calls, lead);
    if (form->size == record->size && memcmp(form, record, record->size) == 0)
        return false;
    const struct event *event = passage_event(calls->passage);
    const struct event *known = draft_read(&calls->was, form);
    const struct span *span = recent_at(&calls->history, copy->span);
    if (!model_names_agree(event->call.model, known->call.model) ||
        merge_counts_conflict(event, known) || (span && span_has_many_inner(calls, span)))
        return false;

    uint32_t revision = lead->revision;
    absorb(calls, lead, event, MERGE_REPEAT);
    if (lead->revision == revision)
        return false;
    copies_widen(calls, copy, record, note);
    add_memo(calls, record, lead);
    copies_unite(calls, copy, event, note);
    return true;
}
