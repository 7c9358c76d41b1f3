/* The sums of a table's groups while blocks are being added. Each sum is an array that exists only
 * once it is needed, so a group takes about 200 bytes. */
#ifndef LEDGER_TALLY_H
#define LEDGER_TALLY_H

#include "ledger/grouper.h"
#include "ledger/latency.h"

struct tally {
    struct grouping grouping;
    bool has_latency;
    struct grouper grouper;
    sb_total *sums[SUMS];
    struct latency *latencies[TIMED_KINDS];
    size_t room;
    uint32_t finished; /* The groups before it are of periods that are over. */
    bool is_sequel;    /* Then its first period may have begun in another tally. */

    GArray *groups; /* These three are room to work in. */
    GArray *rows;
    struct histogram *histogram;
};

struct tally *tally_new(struct db *db, const struct grouping *grouping, bool has_latency);
void tally_free(struct tally *tally);

/* An empty tally for later blocks than those of `tally`, which is not by run. */
struct tally *tally_new_sequel(struct db *db, const struct tally *tally);

/* Adds what its sequel has, which is then fit only to be freed. */
void tally_merge(struct tally *tally, struct tally *sequel);

/* Adds those of the cells that belong in the table. Periods come in order. */
void tally_add(struct tally *tally, struct cursor *cursor, struct selection selection,
               int64_t period);

static inline uint32_t tally_group_count(const struct tally *tally)
{
    return tally->grouper.groups.count;
}

static inline uint32_t tally_series(const struct tally *tally, uint32_t group)
{
    return tally->grouper.groups.pairs[group].parent;
}

static inline int64_t tally_period(const struct tally *tally, uint32_t group)
{
    return (int64_t)tally->grouper.groups.pairs[group].value;
}

static inline sb_total tally_sum(const struct tally *tally, uint32_t group, enum sum sum)
{
    return tally->sums[sum] ? tally->sums[sum][group] : 0;
}

static inline sb_total tally_spend(const struct tally *tally, uint32_t group)
{
    return tally_sum(tally, group, SUM_COST) + tally_sum(tally, group, SUM_STATED_COST);
}

/* Adds a group's sums to those of `cell`. */
void tally_add_to(const struct tally *tally, uint32_t group, struct cell *cell);

/* The whole of a group. Its text lives as long as the tally. */
struct cell tally_cell(struct tally *tally, uint32_t group);

#endif
