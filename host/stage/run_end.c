/* Delivers a run with the total of its calls, and keeps that right afterwards. */
#include "common/clock.h"
#include "stage/calls.h"

#include <signalbus/text.h>

/* Whether the sum of its calls replaces a run's own total. The pricer marks a total that may be
 * replaced by copying it to reported_cost_picousd; if the two differ, an earlier host has replaced
 * it already. A reported total does not give way to a guess. */
static bool should_replace(const struct call_sum *sum, const sb_agent_run_complete *end)
{
    if (end->reported_cost_picousd == 0 || end->reported_cost_picousd != end->total_cost_picousd)
        return false;
    return end->cost_source == SB_COST_GUESSED ||
           (end->cost_source == SB_COST_REPORTED && sum->unsure == 0);
}

/* Whether calls of its trace were forgotten while they waited for their run. */
static bool has_lost_calls(const struct calls *calls, const struct event *event)
{
    const struct run *unowned =
        recent_find(&calls->runs, run_key_of(event->base.service, event->base.trace_id));

    if (!unowned)
        return false;
    return unowned->lacks_calls ||
           (unowned->sum.calls > 0 && !recent_at(&calls->history, unowned->first_member));
}

static bool may_lack_calls(const struct calls *calls, const struct run *run,
                           const struct event *event)
{
    if (run->is_session)
        return calls->blind_until_ns &&
               calls->blind_until_ns - run->start_ns > -calls->session_timeout_ns &&
               run->end_ns >= calls->blind_until_ns;
    if (run->lacks_calls)
        return true;
    if (event_is_traced(event))
        return run->start_ns < calls->blind_until_ns ||
               ((calls->history.has_forgotten || calls->blind_until_ns) &&
                has_lost_calls(calls, event));
    return (calls->blind_until_ns || calls->runs.has_forgotten) &&
           run->sum.calls < event->run.turns;
}

static void set_totals(const struct calls *calls, const struct run *run, bool is_partial,
                       struct event *event)
{
    const struct call_sum *sum = &run->sum;

    event->run.total_usage = NULL;
    if (sum->with_usage > 0)
        call_sum_set_usage(sum, recent_at(&calls->runs, run->units), event);
    if (sum->priced > 0) {
        call_sum_set_cost(sum, is_partial, event);
    } else {
        event_set_cost(event, 0, SB_COST_UNPRICED);
        event->run.cost_note = cost_note_of(COST_RUN_UNPRICED);
    }
}

/* A log record's own count of turns stands while none of its calls is known. */
static bool counts_turns(const struct run *run, const struct event *event)
{
    if (event_is_traced(event) || run->is_session)
        return true;
    return event->run.library.ptr && run->sum.calls > 0;
}

/* A run that comes with part of its totals gets the rest once. One that comes with none, or with
 * an estimate that gives way, follows its calls from then on. True if it changed the event. */
static bool fill_totals(const struct calls *calls, const struct run *run, struct event *event)
{
    const struct call_sum *sum = &run->sum;
    bool is_partial = may_lack_calls(calls, run, event);
    bool lacks_cost = event->run.cost_source == SB_COST_UNPRICED;
    bool lacks_usage = !event->run.total_usage;

    if ((lacks_cost && lacks_usage) ||
        (sum->priced > 0 && !is_partial && should_replace(sum, &event->run)))
        event->traits |= EVENT_INFERRED;
    if (event->traits & EVENT_INFERRED) {
        set_totals(calls, run, is_partial, event);
        if (counts_turns(run, event))
            event->run.turns = sum->calls;
        return true;
    }
    bool sets_cost = lacks_cost && sum->priced > 0 && !run->was_delivered;
    bool sets_usage = lacks_usage && sum->with_usage > 0 && !run->was_delivered;
    if (sets_cost)
        call_sum_set_cost(sum, is_partial, event);
    if (sets_usage)
        call_sum_set_usage(sum, recent_at(&calls->runs, run->units), event);
    return sets_cost || sets_usage;
}

struct survey {
    const struct run *run;
    sb_str name;
    bool has_run;
    bool has_copy;     /* Of a model call that counts for another run. */
    bool has_namesake; /* With no tool call between them, which would make it a sub-agent. */
};

static bool survey_span(struct calls *calls, const struct span *span, void *data)
{
    struct survey *survey = data;
    const struct record *form = run_form(calls, span_run(calls, span));

    if (kind_is_model_call(span->kind)) {
        const struct report *lead = report_lead(calls, recent_at(&calls->history, span->item));
        const struct run *owner = lead && lead->next_copy ? run_at(calls, lead->run) : NULL;

        survey->has_copy |= owner && owner->span && owner != survey->run;
    }
    if (!form || form->traits & EVENT_RUN_IF_OUTERMOST)
        return span->kind != SB_KIND_TOOL_CALL_COMPLETE;
    survey->has_run = true;
    survey->has_namesake |=
        sb_str_equal(draft_read(&calls->owner, form)->run.agent_name, survey->name);
    return false;
}

/* Of a span that has no calls and may be no agent's. A failure is always delivered. */
static bool is_step(struct calls *calls, const struct span *span, const struct event *event)
{
    return !sb_str_equal(event->run.stop_reason, sb_str_of("error")) &&
           owner_of_span(calls, span, SB_KIND_AGENT_RUN_COMPLETE, 0, 0).run;
}

/* Two spans may be opened for one run, side by side, and only one of them gets its work. */
static bool is_empty_twin(struct calls *calls, const struct span *span)
{
    return !span->first_child && span_twin_run(calls, span, true);
}

/* A span with no calls of its own may be a mere wrapper round the run, or another library's copy of
 * it. */
static bool counts_as_run(struct calls *calls, const struct run *run, const struct event *event)
{
    const struct span *span = recent_at(&calls->history, run->span);
    struct survey survey = {run, event->run.agent_name};

    if (run->sum.calls > 0 || !run->span)
        return true;
    if (!span)
        return run->counts_as_run;
    if (event->traits & EVENT_RUN_IF_OUTERMOST || run->is_withdrawn)
        return false;
    span_walk(calls, span, survey_span, &survey);
    if (survey.has_copy || is_empty_twin(calls, span))
        return false;
    if (event->traits & EVENT_RUN_IF_NEAREST)
        return run->is_overdue && !survey.has_run && !is_step(calls, span, event);
    /* Another host has judged a run that comes with its total. */
    bool has_own_total =
        event->run.cost_source != SB_COST_UNPRICED && !(event->traits & EVENT_INFERRED);
    return !survey.has_namesake || has_own_total;
}

static void judge(struct calls *calls, struct run *run, const struct event *event)
{
    if (counts_as_run(calls, run, event) == run->counts_as_run)
        return;
    run->counts_as_run = !run->counts_as_run;
    const struct span *span = recent_at(&calls->history, run->span);
    if (!span)
        return;
    g_array_append_val(calls->stale_spans, run->span);
    const struct trace *trace = span->parent ? NULL : recent_find(&calls->history, span->trace);
    if (trace)
        trace_mark_awaited(calls, trace);
}

/* Brings the draft of a run up to date. True if that may have changed it. */
static bool update(struct calls *calls, struct run *run, struct draft *draft)
{
    struct event *event = &draft->event;

    RUN_CHANGE(calls, run);
    judge(calls, run, event);
    bool has_moved = owner_place_run(calls, run, draft);
    if (has_moved)
        run_mark_members_stale(calls, run);
    if (!run->has_ended)
        return has_moved;
    if (run->is_session) {
        if (!run->was_delivered)
            event->base.ts_ns = run->end_ns;
        event->run.duration_ms = (double)(run->end_ns - run->start_ns) / NS_PER_MS;
    }
    return fill_totals(calls, run, event) || has_moved;
}

static void publish(struct calls *calls, struct run *run, const struct event *was,
                    const struct record *form)
{
    const struct event *now = &calls->now.event;
    bool shows = run->counts_as_run && !run->is_withdrawn;

    if (!run->was_delivered) {
        if (shows)
            sb_text_add(calls->passage->added, form, form->size);
        run->was_delivered = shows;
    } else if (shows != run->is_shown || (shows && form_differs(calls, form, was))) {
        run->revision = MAX(run->revision + 1, run->input_revision);
        amendment_add(calls, was->base.service, run->revision, run->is_shown ? was : NULL,
                      shows ? now : NULL);
    }
    run->is_shown = shows;
}

void run_settle(struct calls *calls, struct run *run, const struct record *given)
{
    const struct record *old = run_form(calls, run);

    if (!old)
        return;
    struct event *now = draft_read(&calls->now, given ? given : old);
    if (given) {
        now->base.ts_ns = old->ts_ns;
        run_mark_members_stale(calls, run);
    }
    /* An amendment could not name it. */
    if (run->was_delivered && now->base.id.len == 0)
        return;
    update(calls, run, &calls->now);
    const struct record *form = form_pack(calls, now);
    if (form->size > LARGEST_FORM)
        return;
    if (run->has_ended)
        publish(calls, run, draft_read(&calls->was, old), form);
    if (form->size != old->size || memcmp(form, old, form->size) != 0)
        run_set_form(calls, run, form);
}

static void hold(struct calls *calls, struct run *run)
{
    const struct record *record = calls->passage->record;

    calls->passage->is_withheld = true;
    memo_append(calls->passage->added, MEMO_HELD, record->key,
                (sb_str){(const char *)record, record->size});
    waiting_add(calls, run);
}

/* The run that calls_preview() made of the passage's span, or else a new one. */
static struct run *find_or_describe(struct calls *calls, const struct call_note *note)
{
    const struct span *span =
        note->is_traced ? recent_find(&calls->history, note->link.span) : NULL;
    struct run *run = span ? span_run(calls, span) : NULL;

    return run && !run->has_ended ? run : run_describe(calls, calls->passage->record, note);
}

void run_admit(struct calls *calls, const struct call_note *note)
{
    struct passage *passage = calls->passage;
    struct run *run = find_or_describe(calls, note);

    if (calls->stale_reports->len > 0)
        calls_settle_reports(calls);
    const struct record *placed = run_form(calls, run);
    struct event *event = draft_read(&calls->now, placed ? placed : passage->record);
    RUN_CHANGE(calls, run);
    run->has_ended = true;
    bool has_changed = update(calls, run, &calls->now) || placed;
    if (has_changed)
        passage->replacement = form_pack(calls, event);
    if (placed)
        run_set_form(calls, run, passage->replacement);
    if (!run->counts_as_run && run->form)
        hold(calls, run);
    else
        run->was_delivered = run->is_shown = true;
}
