/* Finds the reports that tell of one call: by a span directly under another, by the provider's
 * ids, or by equal counts from two libraries of one process. */
#ifndef HOST_STAGE_SEARCH_H
#define HOST_STAGE_SEARCH_H

#include "stage/calls.h"
#include "stage/merge.h"

enum {
    MOST_LOOKED_AT = 2048 /* For one key, so that an id that never changes cannot stall us. */
};

/* One copy's search for its call. */
struct search {
    struct calls *calls;
    const struct call_note *note;
    const struct event *event; /* NULL for the passage's, which is read only if need be. */
    const struct report *lead; /* Of the copies that it is among, or else `self`. */
    struct report self;

    bool knows_key; /* A report that is remembered has one of its keys, whether it fits or not. */
    struct report *best; /* A lead. */
    int64_t best_distance;
    enum merge_mode mode;
};

/* Sets `best` and `mode`. False if no other call fits. */
bool search_find(struct search *search);

/* The same, if the searcher's counts are just the sum of the calls at any depth under it. */
bool search_parts(struct search *search);

const struct event *search_own_event(const struct search *search);

/* The lead of `copy`, if that is another call of the searcher's kind with room for it. */
struct report *search_candidate(const struct search *search, const struct report *copy);

/* It lives until the next is read. */
const struct event *search_read_lead(const struct search *search, const struct report *lead);

/* Whether two reports from one library may be one call after all. */
typedef bool search_exception(const struct search *search, const struct report *ours,
                              const struct report *theirs);

/* A library tells of a call once, so two of its reports are two calls. This gives the copy of
 * `lead` that shows it to be another call than the searcher's, or NULL. `is_excepted` may be NULL.
 */
const struct report *search_rival(const struct search *search, const struct report *lead,
                                  search_exception *is_excepted);

/* Makes `copy`, whose call is now `form`, the best if no nearer one is known. */
void search_consider(struct search *search, const struct report *copy, const struct event *form,
                     enum merge_mode mode);

/* Considers one report if it fits, or each that has the key. */
void search_try(struct search *search, const struct report *copy, bool shares_id);
void search_key(struct search *search, uint64_t key, bool is_id);

/* Whether their times are near enough for reports that share an id. */
bool reports_meet(const struct report *a, const struct report *b);

/* The span above its own, or 0. */
uint32_t report_parent(const struct calls *calls, const struct report *copy);

/* Whether both are spans, under one parent or under none. */
bool reports_are_siblings(const struct calls *calls, const struct report *a,
                          const struct report *b);

/* search_nest.c */

void search_nest(struct search *search);

/* Whether one's span is above the other's. A library may trace two layers of one call. */
search_exception reports_are_layers;

/* Whether several spans directly under it are of its own kind, so that it may be their sum. */
bool span_has_many_inner(const struct calls *calls, const struct span *outer);

/* search_process.c */

void search_index_in_process(struct calls *calls, struct report *copy,
                             const struct identity *identity);
void search_process(struct search *search, const struct identity *identity);

/* For a report from the searcher's own library. */
void search_try_stream(struct search *search, const struct report *copy);

#endif
