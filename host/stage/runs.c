/* The runs that are remembered: their sums, their members and their forms. */
#include "base/hash.h"
#include "common/clock.h"
#include "stage/calls.h"

enum {
    ROUNDING_NS = 2 * NS_PER_MS
};

struct run *run_at(const struct calls *calls, uint32_t ref)
{
    struct run *run = recent_at(&calls->runs, ref);

    while (run && run->renewed_as)
        run = recent_at(&calls->runs, run->renewed_as);
    return run;
}

struct run *run_find(const struct calls *calls, sb_key key)
{
    return run_at(calls, recent_resolve(&calls->runs, key.low));
}

static struct run *add(struct calls *calls, uint64_t key)
{
    struct run *run = recent_add(&calls->runs, key, sizeof *run);

    *run = (struct run){run->entry};
    return run;
}

static void index_by_event(struct calls *calls, const struct run *run, const struct record *form)
{
    if (form->traits & EVENT_DEDUPLICATE)
        recent_add_alias(&calls->runs, form->key.low, run->entry.ref);
}

/* Starts from a copy of `from`, or with NULL from nothing. */
static struct unit_sum *add_units(struct calls *calls, struct run *run, const struct unit_sum *from)
{
    struct unit_sum *units = recent_add_room(&calls->runs, sizeof *units, &run->units);

    *units = from ? *from : (struct unit_sum){0};
    return units;
}

static void count_units(struct calls *calls, struct run *run, const sb_usage *usage, int sign)
{
    struct unit_sum *units = recent_at(&calls->runs, run->units);

    if (units)
        recent_save(&calls->runs, units, sizeof *units);
    unit_sum_add(units ? units : add_units(calls, run, NULL), usage, sign);
}

struct run *run_renew(struct calls *calls, struct run *run)
{
    if (!recent_is_getting_old(&calls->runs, &run->entry) || run->span)
        return run;
    const struct record *form = run_form(calls, run);
    struct run *fresh = recent_renew(&calls->runs, &run->entry, sizeof *run);

    RUN_CHANGE(calls, run);
    run->renewed_as = fresh->entry.ref;
    if (run->units)
        add_units(calls, fresh, recent_at(&calls->runs, run->units));
    if (form) {
        fresh->form = form_store(&calls->runs, form);
        index_by_event(calls, fresh, form);
    }
    return fresh;
}

/* Some producers use an agent_id again, so what comes after the end may be of the next run. */
static bool is_part_of(const struct run *run, const struct record *header)
{
    if (!run->has_ended || run->is_session || header->traits & EVENT_INFERRED)
        return true;
    return header->flags & SB_EVENT_TS_GIVEN && header->ts_ns - run->end_ns <= ROUNDING_NS;
}

struct run *run_open(struct calls *calls, uint64_t key, const struct record *header)
{
    if (!key)
        return NULL;
    struct run *run = recent_find(&calls->runs, key);
    return run && is_part_of(run, header) ? run_renew(calls, run) : add(calls, key);
}

void run_mark_stale(struct calls *calls, struct run *run)
{
    if (!run || !run->form || run->is_stale)
        return;
    RUN_CHANGE(calls, run);
    run->is_stale = true;
    g_array_append_val(calls->stale_runs, run->entry.ref);
}

void run_mark_members_stale(struct calls *calls, const struct run *run)
{
    RECENT_FOR_EACH_CELL (cell, &calls->history, run->members)
        g_array_append_val(calls->stale_reports, cell->target);
    RECENT_FOR_EACH_CELL (cell, &calls->history, run->sub_runs)
        run_mark_stale(calls, run_at(calls, cell->target));
}

bool run_set_form(struct calls *calls, struct run *run, const struct record *form)
{
    uint32_t ref = form_store(&calls->runs, form);

    RUN_CHANGE(calls, run);
    run->form = ref;
    return ref != 0;
}

static void open_session(struct calls *calls, struct run *run, const struct record *form)
{
    const sb_model_call_complete *call = &draft_read(&calls->owner, form)->call;
    struct event event;

    event_init(&event, SB_KIND_AGENT_RUN_COMPLETE);
    event.base.id = event.run.agent_id = call->agent_id;
    event.base.service = call->base.service;
    event.base.labels = call->base.labels;
    event.base.label_count = call->base.label_count;
    event.run.agent_name = call->agent_name;
    event.run.parent_agent_id = call->parent_agent_id;
    event.run.root_agent_id = call->root_agent_id;
    event.run.stop_reason = sb_str_of("idle");
    event.traits = EVENT_IN_SESSION | EVENT_INFERRED;
    event_key_from_id(&event);
    const struct record *first = form_pack_in(calls->packed[2], &event);
    if (!run_set_form(calls, run, first))
        return;
    index_by_event(calls, run, first);
    run->is_session = run->counts_as_run = true;
    run->start_ns = INT64_MAX;
    waiting_add(calls, run);
}

void run_count(struct calls *calls, struct run *run, const struct record *form,
               const struct call_note *note)
{
    /* A failed call is a turn only in a trace. */
    if (!run || !kind_is_model_call(form->kind) ||
        (form->kind == SB_KIND_MODEL_CALL_FAILED && !note->is_traced))
        return;
    RUN_CHANGE(calls, run);
    call_sum_add(&run->sum, &note->sum);
    if (note->has_units)
        count_units(calls, run, draft_read(&calls->owner, form)->call.usage, 1);
    int64_t ts_ns = form->ts_ns;
    if (form->traits & EVENT_IN_SESSION && form->kind == SB_KIND_MODEL_CALL_COMPLETE && !run->form)
        open_session(calls, run, form);
    if (run->is_session) {
        run->start_ns = MIN(run->start_ns, note->start_ns);
        run->end_ns = MAX(run->end_ns, ts_ns);
        run->heard_ns = calls->passage->now_ns;
    }
    bool is_new = run->form && !run->counts_as_run;
    calls->has_new_run |= is_new;
    if (run->has_ended || is_new)
        run_mark_stale(calls, run);
}

void run_uncount(struct calls *calls, struct run *run, const struct event *call)
{
    if (!run || !kind_is_model_call(call->base.kind) ||
        (call->base.kind == SB_KIND_MODEL_CALL_FAILED && !event_is_traced(call)))
        return;
    struct call_sum sum = call_sum_of(call);

    RUN_CHANGE(calls, run);
    call_sum_subtract(&run->sum, &sum);
    if (run->units && sum.with_usage)
        count_units(calls, run, call->call.usage, -1);
    run_mark_stale(calls, run);
}

void run_add_member(struct calls *calls, struct run *run, const struct report *lead)
{
    if (!run)
        return;
    RUN_CHANGE(calls, run);
    recent_push(&calls->history, &run->members, lead->entry.ref);
    if (!run->first_member)
        run->first_member = run->members;
}

struct run *run_describe(struct calls *calls, const struct record *form,
                         const struct call_note *note)
{
    struct run *run = note->run ? recent_find(&calls->runs, note->run) : NULL;

    if (!run || ((run->form || run->has_ended) && !(run->is_session && !run->was_delivered)))
        run = add(calls, note->run);
    RUN_CHANGE(calls, run);
    run->is_session &= (form->traits & EVENT_IN_SESSION) != 0;
    run->counts_as_run = !(form->traits & (EVENT_RUN_IF_NEAREST | EVENT_RUN_IF_OUTERMOST));
    run->start_ns = note->start_ns;
    run->end_ns = form->flags & SB_EVENT_TS_GIVEN || run->is_session ? form->ts_ns : 0;
    run->heard_ns = calls->passage->now_ns;
    run->form = 0;
    if ((note->is_remembered || note->is_traced || run->members || run->sub_runs) &&
        run_set_form(calls, run, form)) {
        index_by_event(calls, run, form);
        run_mark_members_stale(calls, run);
    }
    return run;
}

/* One form is read at a time, so its texts are compared by their hashes. */
struct run_names {
    uint64_t agent;
    uint64_t library;
};

static uint64_t hash_of(sb_str text)
{
    return text.len > 0 ? hash_64(text.ptr, text.len, 0) : 0;
}

static struct run_names names_of(struct calls *calls, const struct run *run)
{
    const sb_agent_run_complete *event = &draft_read(&calls->owner, run_form(calls, run))->run;

    return (struct run_names){hash_of(event->agent_name), hash_of(event->library)};
}

enum kinship run_kinship(struct calls *calls, const struct run *a, const struct run *b)
{
    if (a == b || !run_form(calls, a) || !run_form(calls, b))
        return KIN_NONE;
    struct run_names first = names_of(calls, a);
    struct run_names second = names_of(calls, b);

    if (first.agent != second.agent)
        return KIN_NONE;
    return first.library == second.library ? KIN_IN_LIBRARY : KIN_ACROSS_LIBRARIES;
}
