/* Adds up the calls of each open run, for a run that ends without a total.
 * A run from a span also gets the calls that it adopts: see unclaimed.h.
 * It keeps at least the latest 65,536 runs. For one thread at a time. */
#ifndef HOST_INPUT_RUNS_H
#define HOST_INPUT_RUNS_H

#include "event/event.h"

enum {
    RUNS_KINDS = 1 << SB_KIND_MODEL_CALL_COMPLETE | 1 << SB_KIND_MODEL_CALL_FAILED |
                 1 << SB_KIND_AGENT_RUN_COMPLETE
};

struct runs;

struct runs *runs_new(void);
void runs_free(struct runs *runs);

/* Takes an event of RUNS_KINDS. True if it changed the event. */
bool runs_observe(struct runs *runs, struct event *event);

/* Keeps, or takes back, all that was observed since the last call of either. */
void runs_keep(struct runs *runs);
void runs_undo(struct runs *runs);

/* Says that earlier calls were not observed. From then on, the sum of a run
 * with fewer calls than turns is marked as guessed. */
void runs_missed_some(struct runs *runs);

#endif
