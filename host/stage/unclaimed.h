/* The latest calls that came from a trace before their run was known, kept for
 * the run that will adopt them. For one thread at a time. */
#ifndef HOST_STAGE_UNCLAIMED_H
#define HOST_STAGE_UNCLAIMED_H

#include "event/call_sum.h"

struct unclaimed;

/* How a run's calls were told from others. */
enum adoption {
    ADOPTED_BY_LIST,
    ADOPTED_BY_TIME,
    ADOPTED_IN_PART, /* By time, and some of that time is forgotten. */
};

struct unclaimed *unclaimed_new(void);
void unclaimed_free(struct unclaimed *unclaimed);

/* Where a call stands in its trace. The ids are hashes. */
struct call_place {
    uint64_t trace; /* With its service. */
    uint64_t span;
    uint64_t parent;
    int64_t start_ns;
    int64_t end_ns;
};

/* Takes a ModelCallComplete or a ModelCallFailed. Any thread may call it. */
struct call_place call_place_of(const struct event *call);

void unclaimed_add(struct unclaimed *unclaimed, const struct call_place *place,
                   const struct call_sum *sum);

/* Moves a run's own calls to `sum`: those that it lists, or, if it has no list,
 * those of its trace that lie within its time. */
enum adoption unclaimed_adopt(struct unclaimed *unclaimed, const sb_agent_run_complete *run,
                              struct call_sum *sum);

/* Keeps, or takes back, all changes since the last call of either. */
void unclaimed_keep(struct unclaimed *unclaimed);
void unclaimed_undo(struct unclaimed *unclaimed);

#endif
