/* The list of stages, and the walks through it. See stage.h. */
#ifndef HOST_STAGE_STAGES_H
#define HOST_STAGE_STAGES_H

#include "stage/stage.h"

/* Takes an event through the first halves, and appends its record and its notes. Any thread. */
void stages_prepare(const struct stage_tools *tools, struct event *event, GString *records,
                    GString *notes);

/* The state of the ordered halves. For one thread at a time, but for stages_save(). */
struct stages;

/* With a state folder, it also recalls what the stages knew before a restart. */
struct stages *stages_open(const struct stage_setup *setup, GError **error);
void stages_close(struct stages *stages);

struct admitted {
    uint64_t accepted;
    uint64_t duplicates;
    uint64_t copies; /* Of the accepted, those that told of a call that was known. */
};

/* For a reload. */
void stages_set_prices(struct stages *stages, struct prices *prices);
void stages_set_transforms(struct stages *stages, struct transforms *transforms);

/* A parcel goes through these: stages_preview() for each of its chunks, stages_catch_up(),
 * stages_admit() for each chunk, and stages_catch_up() again. What they return is to be
 * journalled, and lives until the next call. */
void stages_preview(struct stages *stages, sb_str records, sb_str notes);
sb_str stages_catch_up(struct stages *stages);

/* Takes what stages_prepare() made through the ordered halves, and adds to
 * `counts`. `notes` is aligned as malloc() aligns. Returns the records to journal:
 * those given, or a changed copy that lives until the next call. */
sb_str stages_admit(struct stages *stages, sb_str records, sb_str notes, struct admitted *counts);

/* The records that are due by the clock, as an append of their own. With `is_final`, all that
 * still wait. */
sb_str stages_tick(struct stages *stages, bool is_final);

/* One of these follows each append. */
void stages_keep(struct stages *stages, uint64_t end);
void stages_undo(struct stages *stages);

struct stage_figures stages_report(struct stages *stages);

void stages_snapshot(struct stages *stages);

/* Follows stages_snapshot(), on the same thread, and may run beside any other call. */
void stages_save(struct stages *stages);

#endif
