/* The stage that counts, for `status`, why costs were guessed or unpriced. It changes no event. */
#include "stage/stage.h"

struct quality_note {
    bool has_cost_note;
};

struct cost_quality {
    struct cost_reasons reasons;
    int64_t newest_ns;
};

struct quality_counter {
    struct cost_quality current;
    struct cost_quality kept;
    bool has_new_reasons;
};

static bool take_note(const struct event *event, void *note)
{
    *(struct quality_note *)note = (struct quality_note){event->call.cost_note.len > 0};
    return event->call.cost_source != SB_COST_REPORTED;
}

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    return g_new0(struct quality_counter, 1);
}

/* A call that is dated in the future says nothing about how old the prices are. */
static void admit(void *state, struct passage *passage, const void *note)
{
    struct quality_counter *counter = state;
    int64_t ts_ns = MIN(passage->record->ts_ns, passage->now_ns);

    counter->current.newest_ns = MAX(counter->current.newest_ns, ts_ns);
    if (!((const struct quality_note *)note)->has_cost_note)
        return;
    cost_reasons_add(&counter->current.reasons, &passage_event(passage)->call);
    counter->has_new_reasons = true;
}

static void copy_changes(struct quality_counter *counter, struct cost_quality *to,
                         const struct cost_quality *from)
{
    to->newest_ns = from->newest_ns;
    if (counter->has_new_reasons)
        to->reasons = from->reasons;
    counter->has_new_reasons = false;
}

static void keep(void *state, uint64_t end)
{
    struct quality_counter *counter = state;

    copy_changes(counter, &counter->kept, &counter->current);
}

static void undo(void *state)
{
    struct quality_counter *counter = state;

    copy_changes(counter, &counter->current, &counter->kept);
}

static void report(void *state, struct stage_figures *figures)
{
    const struct quality_counter *counter = state;

    figures->cost_reasons = counter->kept.reasons;
    figures->newest_priced_ns = counter->kept.newest_ns;
}

const struct stage stage_cost_quality = {
    .kinds = 1 << SB_KIND_MODEL_CALL_COMPLETE,
    .take_note = take_note,
    .note_size = sizeof(struct quality_note),
    .open = open_stage,
    .close = g_free,
    .admit = admit,
    .keep = keep,
    .undo = undo,
    .report = report,
};
