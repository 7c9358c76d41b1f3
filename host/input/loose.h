/* The latest calls that came from a trace before their run was known, kept for
 * the run that will adopt them. For one thread at a time. */
#ifndef HOST_INPUT_LOOSE_H
#define HOST_INPUT_LOOSE_H

#include "input/tally.h"

struct loose;

/* How a run's calls were told from others. */
enum adoption {
    ADOPTED_BY_LIST,
    ADOPTED_BY_TIME,
    ADOPTED_IN_PART, /* By time, and some of that time is forgotten. */
};

struct loose *loose_new(void);
void loose_free(struct loose *loose);

/* Takes a ModelCallComplete or a ModelCallFailed. */
void loose_add(struct loose *loose, const struct event *call);

/* Moves a run's own calls to `sum`: those that it lists, or, if it has no list,
 * those of its trace that lie within its time. */
enum adoption loose_adopt(struct loose *loose, const sb_agent_run_complete *run, struct tally *sum);

/* Keeps, or takes back, all changes since the last call of either. */
void loose_keep(struct loose *loose);
void loose_undo(struct loose *loose);

#endif
