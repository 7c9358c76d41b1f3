/* What two copies of one call tell together. The result does not depend on which came first. */
#ifndef HOST_STAGE_MERGE_H
#define HOST_STAGE_MERGE_H

#include "price/prices.h"

/* How the other copy stands to the one that is kept. */
enum merge_mode {
    MERGE_PEER,
    MERGE_REPEAT,       /* It has the same id, so it counts only where it knows more. */
    MERGE_NEWER,        /* It is a later version of a copy that is in the kept one. */
    MERGE_OTHER_IS_SUM, /* Its counts may be those of several calls. */
    MERGE_KEPT_IS_SUM,
};

/* Both are a ModelCallComplete, a ModelCallFailed or a ToolCallComplete. `labels` holds those of
 * `kept`, which comes to point into `other`. It keeps its key, id and time. */
void merge_copies(struct event *kept, GArray *labels, const struct event *other,
                  enum merge_mode mode, struct pricer *pricer);

/* Gives the event those labels of `from` that it lacks, and their values for the labels that it
 * shares with `outdated`, which may be NULL. True if that changed it. */
bool merge_labels(sb_event *event, GArray *labels, const sb_event *from, const sb_event *outdated);

/* Whether both their input and their output differ. One alone may be a count that was not final,
 * or that leaves the cache out. Counts that are known to be doubtful conflict with none. */
bool merge_counts_conflict(const struct event *a, const struct event *b);

/* For merge.c and merge_bill.c. A verdict is above 0 if its first side is the greater. */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The longer text is the greater. */
int merge_compare_text(sb_str a, sb_str b);

/* The first verdict that is not 0. */
int merge_decide(const int *verdicts, size_t count);

/* Never puts empty text in the place of some. */
void merge_text(sb_str *kept, sb_str other, bool prefers_other);

void merge_bills(struct event *kept, const struct event *other, enum merge_mode mode,
                 struct pricer *pricer);

#endif
