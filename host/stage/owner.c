/* Says which run a call, or a run, belongs to, and gives it what that run knows. */
#include "common/clock.h"
#include "stage/calls.h"
#include "stage/merge.h"

/* Release 0.1.0 listed a run's early calls in this field, and its archives still do. */
#define ADOPTION_LIST "adopted_span_ids"

enum {
    ROUNDING_NS = 2 * NS_PER_MS, /* Some producers round a span's start to a millisecond. */
    MOST_TIMED_RUNS = 1024
};

static uint64_t listing_key(uint64_t span)
{
    return ~span;
}

/* False if the run has no list. */
static bool read_adoption_list(struct calls *calls, const struct run *run, const sb_event *event)
{
    const char *cause;
    const struct json *root =
        event->extra.ptr ? json_parse(calls->parser, event->extra, &cause) : NULL;
    const struct json *list = json_member(calls->parser, root, ADOPTION_LIST);

    if (!list || list->kind != JSON_ARRAY)
        return false;
    calls->has_adoption_lists = true;
    JSON_FOR_EACH_ITEM (item, list) {
        sb_str id = json_text(calls->parser, item);
        uint64_t key = span_link_of(event->service, event->trace_id, id, (sb_str){0}).span;
        const struct span *span = recent_find(&calls->history, key);

        if (span)
            g_array_append_val(calls->stale_spans, span->entry.ref);
        recent_add_alias(&calls->history, listing_key(key), run->entry.ref);
    }
    return true;
}

/* A run that names no library did not come with the spans under it, and so goes by time. */
void owner_announce(struct calls *calls, struct run *run, const struct event *event)
{
    const struct span *span = recent_at(&calls->history, run->span);
    uint64_t key = span->trace;
    bool is_timed = !event->run.library.ptr;

    if ((!is_timed && span->parent) || read_adoption_list(calls, run, &event->base))
        return;
    struct trace *trace = trace_open(calls, key);
    if (is_timed)
        recent_push(&calls->history, &trace->timed_runs, run->entry.ref);
    else
        trace->root_run = run->entry.ref;
    trace_mark_awaited(calls, trace);
}

static struct run *shortest_around(const struct calls *calls, const struct trace *trace,
                                   int64_t start_ns, int64_t end_ns)
{
    struct run *best = NULL;
    int count = 0;

    RECENT_FOR_EACH_CELL (cell, &calls->history, trace->timed_runs) {
        struct run *run = run_at(calls, cell->target);

        if (!run || ++count > MOST_TIMED_RUNS)
            break;
        if (run->start_ns - start_ns <= ROUNDING_NS && end_ns - run->end_ns <= ROUNDING_NS &&
            (!best || run->end_ns - run->start_ns < best->end_ns - best->start_ns))
            best = run;
    }
    return best;
}

/* For spans whose way up is broken: one is yet to come, or a relay has filtered it out. */
static struct run *guess_run(const struct calls *calls, uint64_t key, uint32_t kind,
                             int64_t start_ns, int64_t end_ns)
{
    const struct trace *trace = recent_find(&calls->history, key);

    if (!trace)
        return NULL;
    struct run *root = run_at(calls, trace->root_run);
    if (root && (root->counts_as_run || (root->is_overdue && kind_is_model_call(kind))))
        return root;
    if (kind == SB_KIND_AGENT_RUN_COMPLETE)
        return NULL;
    return shortest_around(calls, trace, start_ns, end_ns);
}

/* A model call makes a run of a span that was only held. */
struct owner owner_of_span(struct calls *calls, const struct span *span, uint32_t kind,
                           int64_t start_ns, int64_t end_ns)
{
    bool makes_runs = kind_is_model_call(kind) || kind == SB_KIND_MODEL_CALL_STARTED;
    struct run *outermost = NULL;

    if (!span || !span->parent)
        return (struct owner){0};
    uint64_t trace = span->trace;
    if (calls->has_adoption_lists) {
        uint32_t listed_by = recent_resolve(&calls->history, listing_key(span->entry.key));

        if (listed_by)
            return (struct owner){run_at(calls, listed_by), true};
    }
    for (int depth = 0; span && span->parent && depth < DEEPEST_TRACE; depth++) {
        span = recent_at(&calls->history, span->parent);
        struct run *run = span ? span_run(calls, span) : NULL;
        const struct record *form = run_form(calls, run);

        if (!form || !(makes_runs || run->counts_as_run))
            continue;
        if (!(form->traits & EVENT_RUN_IF_OUTERMOST))
            return (struct owner){run, true};
        outermost = run;
    }
    if (span && span->has_arrived)
        return (struct owner){outermost, true};
    struct run *guess = guess_run(calls, trace, kind, start_ns, end_ns);
    return (struct owner){!guess && outermost && outermost->is_overdue ? outermost : guess};
}

/* Two libraries' spans for one run must not share its calls, so the same one wins each time. */
static int compare_namesakes(struct calls *calls, const struct run *a, const struct run *b)
{
    if (!a || !b || run_kinship(calls, a, b) != KIN_ACROSS_LIBRARIES)
        return 0;
    int verdicts[] = {COMPARE(a->end_ns - a->start_ns, b->end_ns - b->start_ns),
                      COMPARE(a->entry.key, b->entry.key)};
    return merge_decide(verdicts, G_N_ELEMENTS(verdicts));
}

/* Of equally sure owners, an agent's span wins over a framework's, and then the outer copy's. */
struct owner owner_of_call(struct calls *calls, const struct report *lead)
{
    struct owner best = {0};
    int64_t best_length_ns = 0;

    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        struct owner owner = owner_of_span(calls, recent_at(&calls->history, copy->span),
                                           copy->kind, copy->start_ns, copy->end_ns);
        int64_t length_ns = copy->end_ns - copy->start_ns;
        int verdicts[] = {
            COMPARE(owner.is_sure, best.is_sure),
            COMPARE(run_is_an_agent(calls, owner.run), run_is_an_agent(calls, best.run)),
            compare_namesakes(calls, owner.run, best.run), COMPARE(length_ns, best_length_ns)};

        if (owner.run && (!best.run || merge_decide(verdicts, G_N_ELEMENTS(verdicts)) > 0)) {
            best = owner;
            best_length_ns = length_ns;
        }
    }
    return best;
}

static const sb_agent_run_complete *read_run(struct draft *draft, const struct record *form)
{
    return &draft_read(draft, form)->run;
}

static void move_to(struct event *event, const sb_agent_run_complete *run)
{
    *event_agent_id(event) = run->agent_id;
    event->base.service = run->base.service;
    event->base.trace_id = run->base.trace_id;
    event->traits |= EVENT_INFERRED;
}

static void inherit(struct event *event, GArray *labels, const sb_agent_run_complete *run,
                    const sb_event *former)
{
    uint32_t kind = event->base.kind;
    bool is_traced = event_is_traced(event);

    merge_labels(&event->base, labels, &run->base, former);
    if (kind == SB_KIND_TOOL_CALL_STARTED || kind == SB_KIND_TOOL_CALL_COMPLETE)
        return;
    merge_text(&event->call.agent_name, run->agent_name, is_traced);
    if (kind != SB_KIND_MODEL_CALL_COMPLETE)
        return;
    if (event->traits & EVENT_INFERRED || run->parent_agent_id.len > 0) {
        event->call.parent_agent_id = run->parent_agent_id;
        event->call.root_agent_id = run->root_agent_id;
    }
}

/* The run that the event names. Runs may share an id, so the trace is asked first. */
static struct run *named_run(struct calls *calls, const struct event *event, struct run *traced,
                             struct run *former)
{
    uint64_t key = run_key_of(event->base.service, *event_agent_id(event));
    struct record header = {
        .flags = (uint8_t)event->base.flags, .traits = event->traits, .ts_ns = event->base.ts_ns};

    if (traced && traced->entry.key == key)
        return traced;
    if (former && former->entry.key == key)
        return former;
    if (kind_is_model_call(event->base.kind))
        return run_open(calls, key, &header);
    return NULL;
}

struct run *owner_apply(struct calls *calls, struct event *event, GArray *labels,
                        struct run *traced, struct run *former)
{
    bool moves = run_form(calls, traced) && event_lacks_run(event);
    struct run *run = moves ? traced : named_run(calls, event, traced, former);
    const struct record *form = run_form(calls, run);
    const struct record *former_form = moves && former != run ? run_form(calls, former) : NULL;

    /* A session's form is made from one of its calls, and holds for no other. */
    if (!form || run->is_session)
        return run;
    const sb_agent_run_complete *owner = read_run(&calls->owner, form);
    if (moves)
        move_to(event, owner);
    owner = transformer_screen(calls->passage->transformer, event, owner);
    inherit(event, labels, owner, former_form ? &read_run(&calls->was, former_form)->base : NULL);
    return run;
}

static struct run *find_parent(struct calls *calls, const struct run *run,
                               const sb_agent_run_complete *event)
{
    const struct span *span = recent_at(&calls->history, run->span);
    struct owner owner = owner_of_span(calls, span, SB_KIND_AGENT_RUN_COMPLETE, 0, 0);
    struct record header = {.traits = EVENT_INFERRED};

    if (owner.run && (owner.is_sure || event->parent_agent_id.len == 0))
        return owner.run;
    return run_open(calls, run_key_of(event->base.service, event->parent_agent_id), &header);
}

static bool set_text(sb_str *field, sb_str text)
{
    bool differs = !sb_str_equal(*field, text);

    if (differs)
        *field = text;
    return differs;
}

static bool set_parent(sb_agent_run_complete *event, sb_str parent, sb_str root)
{
    bool has_new_parent = set_text(&event->parent_agent_id, parent);

    return set_text(&event->root_agent_id, root.len > 0 ? root : parent) || has_new_parent;
}

/* What it takes may live only until the next call. */
static bool take_labels(struct calls *calls, struct draft *draft, const struct record *form,
                        const sb_event *outdated)
{
    const sb_agent_run_complete *owner = transformer_screen(
        calls->passage->transformer, &draft->event, read_run(&calls->owner, form));

    return merge_labels(&draft->event.base, draft->labels, &owner->base, outdated);
}

/* The spans that wrap a run are no runs, but their labels are meant for it. */
static bool take_labels_of_wrapper(struct calls *calls, const struct run *run, struct draft *draft)
{
    const struct span *span = recent_at(&calls->history, run->span);

    for (int depth = 0; span && depth < DEEPEST_TRACE; depth++) {
        span = recent_at(&calls->history, span->parent);
        const struct run *above = span ? span_run(calls, span) : NULL;
        const struct record *form = run_form(calls, above);

        if (above && above->counts_as_run)
            return false;
        if (form && take_labels(calls, draft, form, NULL))
            return true;
    }
    return false;
}

static bool place_under_parent(struct calls *calls, struct run *run, struct draft *draft)
{
    sb_agent_run_complete *event = &draft->event.run;
    struct run *parent = find_parent(calls, run, event);
    struct run *former = run_at(calls, run->parent);

    if (!parent || parent->entry.key == run->entry.key)
        return false;
    if (parent != former) {
        RUN_CHANGE(calls, run);
        RUN_CHANGE(calls, parent);
        run->parent = parent->entry.ref;
        recent_push(&calls->history, &parent->sub_runs, run->entry.ref);
    }
    const struct record *form = run_form(calls, parent);
    if (!form || parent->is_session)
        return set_parent(event, event->parent_agent_id, event->root_agent_id);
    /* What is left of a parent that turned out to be a mere wrapper. */
    if (!parent->counts_as_run)
        return set_parent(event, (sb_str){0}, (sb_str){0});
    const struct record *former_form = former != parent ? run_form(calls, former) : NULL;
    const sb_event *outdated = former_form ? &read_run(&calls->other, former_form)->base : NULL;
    bool has_new_labels = take_labels(calls, draft, form, outdated);
    const sb_agent_run_complete *owner = &calls->owner.event.run;
    return set_parent(event, owner->agent_id, owner->root_agent_id) || has_new_labels;
}

bool owner_place_run(struct calls *calls, struct run *run, struct draft *draft)
{
    bool has_changed = place_under_parent(calls, run, draft) ||
                       (run->counts_as_run && take_labels_of_wrapper(calls, run, draft));

    /* It takes labels from one span at a time. */
    if (has_changed && run->span)
        run_mark_stale(calls, run);
    return has_changed;
}
