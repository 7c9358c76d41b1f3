/* The stage that adds up the calls of each open run, for a run that ends without
 * a total. A run from a span also gets the calls that it adopts: see unclaimed.h.
 * It keeps at least the latest 65,536 runs. */
#include "base/hash.h"
#include "stage/stage.h"
#include "stage/unclaimed.h"

enum {
    GENERATION_SIZE = 1 << 16,
    RECALL_REACH = 128 << 20, /* How far back a restart looks for the calls of open runs. */
    RUN_KINDS = 1 << SB_KIND_MODEL_CALL_COMPLETE | 1 << SB_KIND_MODEL_CALL_FAILED |
                1 << SB_KIND_AGENT_RUN_COMPLETE
};

struct run_note {
    enum {
        NOTE_CALL,
        NOTE_UNCLAIMED_CALL,
        NOTE_END
    } what;
    uint64_t run;            /* Not for an unclaimed call. */
    struct call_place place; /* For an unclaimed call only. */
    struct call_sum sum;     /* For either kind of call. */
};

struct run {
    uint64_t id; /* First, for g_int64_hash. */
    struct call_sum sum;
};

struct runs {
    /* When `recent` is full, `older` is dropped and `recent` takes its place. */
    GHashTable *recent;
    GHashTable *older;
    GArray *before; /* Each changed run as it was, for undoing. */
    struct unclaimed *unclaimed;
    /* Earlier calls were not seen, so the sum of a run with fewer calls than turns is a guess. */
    bool missed_some;

    struct journal *journal;
    struct otlp *otlp;
};

static GHashTable *new_generation(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    struct runs runs = {
        .recent = new_generation(),
        .older = new_generation(),
        .before = g_array_new(false, false, sizeof(struct run)),
        .unclaimed = unclaimed_new(),
        .journal = setup->journal,
        .otlp = setup->otlp,
    };

    return g_memdup2(&runs, sizeof runs);
}

static void close_stage(void *state)
{
    struct runs *runs = state;

    g_hash_table_unref(runs->recent);
    g_hash_table_unref(runs->older);
    g_array_unref(runs->before);
    unclaimed_free(runs->unclaimed);
    g_free(runs);
}

static struct run *open_run(struct runs *runs, uint64_t id)
{
    struct run *run = g_hash_table_lookup(runs->recent, &id);

    if (run)
        return run;
    if (!g_hash_table_steal_extended(runs->older, &id, (void **)&run, NULL))
        run = g_memdup2(&(struct run){.id = id}, sizeof *run);
    g_hash_table_add(runs->recent, run);
    return run;
}

/* NULL if it has had no calls. */
static struct run *take_run(struct runs *runs, uint64_t id)
{
    struct run *run = NULL;

    if (!g_hash_table_steal_extended(runs->recent, &id, (void **)&run, NULL))
        g_hash_table_steal_extended(runs->older, &id, (void **)&run, NULL);
    return run;
}

/* The pricer asks by copying the total. Where the two differ, an earlier host has
 * replaced it already. A figure that can be relied on does not give way to a guess. */
static bool should_replace(const struct call_sum *sum, const sb_agent_run_complete *end)
{
    if (end->reported_cost_picousd == 0 || end->reported_cost_picousd != end->total_cost_picousd)
        return false;
    return end->cost_source == SB_COST_GUESSED ||
           (end->cost_source == SB_COST_REPORTED && !sum->any_unsure);
}

static bool fill_totals(const struct call_sum *sum, bool partial, struct event *event)
{
    bool replace = should_replace(sum, &event->run) && !partial;
    bool set_cost = sum->any_priced && (replace || event->run.cost_source == SB_COST_UNPRICED);
    bool set_usage = sum->any_usage && (replace || !event->run.total_usage);

    if (set_cost)
        call_sum_set_cost(sum, partial, event);
    if (set_usage)
        call_sum_set_usage(sum, event);
    return set_cost || set_usage;
}

/* The turns of a run from a span are the calls that its trace was known to have. */
static bool end_traced_run(struct runs *runs, struct call_sum *sum, struct event *event)
{
    enum adoption adoption = unclaimed_adopt(runs->unclaimed, &event->run, sum);
    bool partial = sum->calls < event->run.turns || adoption == ADOPTED_IN_PART ||
                   (adoption == ADOPTED_BY_TIME && runs->missed_some);
    bool has_more_turns = sum->calls > event->run.turns;

    if (has_more_turns)
        event->run.turns = sum->calls;
    return fill_totals(sum, partial, event) || has_more_turns;
}

static uint64_t run_id(const struct event *event, sb_str name)
{
    sb_str service = event->base.service;

    return hash_64(name.ptr, name.len, hash_64(service.ptr, service.len, 0));
}

static bool is_traced(const struct event *event)
{
    return event->base.span_id.len > 0 && event->base.trace_id.len > 0;
}

static bool take_note(const struct event *event, void *room)
{
    struct run_note *note = room;

    if (event->base.kind == SB_KIND_AGENT_RUN_COMPLETE) {
        note->what = NOTE_END;
        note->run = run_id(event, event->run.agent_id);
        return event->run.agent_id.len > 0;
    }
    /* A failed call has agent_id in the same place. It is a turn only in a trace. */
    sb_str name = event->call.agent_id;
    if (name.len == 0 || (event->base.kind == SB_KIND_MODEL_CALL_FAILED && !is_traced(event)))
        return false;
    note->sum = call_sum_of(event);
    if (is_traced(event) && sb_str_equal(name, event->base.trace_id)) {
        note->what = NOTE_UNCLAIMED_CALL;
        note->place = call_place_of(event);
    } else {
        note->what = NOTE_CALL;
        note->run = run_id(event, name);
    }
    return true;
}

/* True if it changed the event. */
static bool end_run(struct runs *runs, uint64_t id, struct event *event)
{
    g_autofree struct run *run = take_run(runs, id);
    struct call_sum sum = run ? run->sum : (struct call_sum){0};

    if (run)
        g_array_append_val(runs->before, *run);
    if (is_traced(event))
        return end_traced_run(runs, &sum, event);
    return fill_totals(&sum, runs->missed_some && sum.calls < event->run.turns, event);
}

static void add_call(struct runs *runs, const struct run_note *note)
{
    struct run *run = open_run(runs, note->run);

    g_array_append_val(runs->before, *run);
    call_sum_add(&run->sum, &note->sum);
}

static void admit(void *state, struct passage *passage, const void *room)
{
    struct runs *runs = state;
    const struct run_note *note = room;

    if (note->what == NOTE_CALL)
        add_call(runs, note);
    else if (note->what == NOTE_UNCLAIMED_CALL)
        unclaimed_add(runs->unclaimed, &note->place, &note->sum);
    else if (end_run(runs, note->run, passage_event(passage)))
        passage->is_changed = true;
}

static void keep(void *state, uint64_t end)
{
    struct runs *runs = state;

    g_array_set_size(runs->before, 0);
    unclaimed_keep(runs->unclaimed);
    if (g_hash_table_size(runs->recent) < GENERATION_SIZE)
        return;
    runs->missed_some |= g_hash_table_size(runs->older) > 0;
    g_hash_table_unref(runs->older);
    runs->older = runs->recent;
    runs->recent = new_generation();
}

static void undo(void *state)
{
    struct runs *runs = state;

    for (guint i = runs->before->len; i-- > 0;) {
        const struct run *before = &g_array_index(runs->before, struct run, i);

        *open_run(runs, before->id) = *before;
    }
    unclaimed_undo(runs->unclaimed);
    keep(runs, 0);
}

static uint64_t recall_from(void *state)
{
    struct runs *runs = state;
    uint64_t head = journal_head(runs->journal).offset;
    uint64_t from = MAX(journal_tail(runs->journal), head - MIN(head, RECALL_REACH));

    runs->missed_some = from > 0;
    return from;
}

/* The open traces of OTLP come back too, since they say which run a call is of. */
static void recall(void *state, const struct batch *batch)
{
    struct runs *runs = state;
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(sb_label));
    struct passage passage = {.is_read = true};
    struct event *event = &passage.event;
    struct run_note note;

    RECORD_FOR_EACH (record, batch_records(batch), batch_records_end(batch)) {
        unsigned kind = 1U << record->kind;

        if (!((RUN_KINDS | OTLP_RECALLED_KINDS) & kind) || !record_read(record, event, labels))
            continue;
        if (RUN_KINDS & kind && take_note(event, &note))
            admit(runs, &passage, &note);
        if (OTLP_RECALLED_KINDS & kind && event->base.span_id.ptr)
            otlp_recall(runs->otlp, event);
    }
    keep(runs, batch_end(batch).offset);
}

const struct stage stage_run_totals = {
    .kinds = RUN_KINDS,
    .take_note = take_note,
    .note_size = sizeof(struct run_note),
    .open = open_stage,
    .close = close_stage,
    .admit = admit,
    .keep = keep,
    .undo = undo,
    .recall_from = recall_from,
    .recall = recall,
};
