/* Sorts the cells of blocks into the groups of a grouping, one dimension at a time. */
#ifndef LEDGER_GROUPER_H
#define LEDGER_GROUPER_H

#include "ledger/labels.h"
#include "ledger/links.h"

/* Some of the cells of one kind in the cursor's block. */
struct selection {
    enum entry_kind kind;
    const uint32_t *rows;
    size_t count;
};

struct grouped_run {
    sb_str id;
    int64_t scope;
    struct run_outline outline;
};

/* A series is a group without its period, which is the last level. */
struct grouper {
    enum dimension dimensions[DIMENSIONS];
    struct numbering levels[DIMENSIONS];
    size_t level_count; /* Without the period. */
    struct numbering groups;
    GArray *latest; /* By series: its last group, which most often is the next one too. */

    struct labels *labels;
    struct numbering by_run;
    GArray *runs;
    GStringChunk *run_ids;
};

void grouper_init(struct grouper *grouper, struct db *db, const struct grouping *grouping);
void grouper_clear(struct grouper *grouper);

/* Sets the group of each selected cell, of which there must be some. If they are all in one, it
 * may set only the first, and then returns true. */
bool grouper_sort(struct grouper *grouper, struct cursor *cursor, struct selection selection,
                  int64_t period, uint32_t *groups);

/* The number here for a group of `other`, which has the same grouping, and not one by run. */
uint32_t grouper_adopt(struct grouper *grouper, const struct grouper *other, uint32_t group);

static inline uint32_t grouper_series_count(const struct grouper *grouper)
{
    return grouper->latest->len;
}

/* Sets the key, but for its period, and the run's outline. */
void grouper_describe(const struct grouper *grouper, uint32_t series, struct cell *cell);

/* The agent of a cell or an entry: `own` or, failing that, that of its run. */
int64_t grouper_agent(struct cursor *cursor, size_t run, int64_t own);

/* The same for its labels, reduced. */
int64_t grouper_labels(struct grouper *grouper, struct cursor *cursor, size_t run, int64_t own);

#endif
