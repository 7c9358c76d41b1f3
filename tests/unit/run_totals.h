/* Takes one event through both halves of the stage that totals runs, with no record between. */
#ifndef TESTS_RUN_TOTALS_H
#define TESTS_RUN_TOTALS_H

#include "stage/stage.h"

static inline void *run_totals_open(void)
{
    return stage_run_totals.open(&(struct stage_setup){0}, NULL);
}

/* Returns the event, or a changed copy that lives until the next call. */
static inline const struct event *run_totals_observe(void *state, const struct event *event)
{
    static struct passage passage;
    const struct stage *stage = &stage_run_totals;
    g_autofree void *note = g_malloc(stage->note_size);

    passage = (struct passage){.is_read = true, .event = *event};
    if (stage->kinds & 1U << event->base.kind && stage->take_note(event, note))
        stage->admit(state, &passage, note);
    return passage.is_changed ? &passage.event : event;
}

#endif
