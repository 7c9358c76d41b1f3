/* The stage that makes one call of its copies, gives it to its run, and adds runs up. What it
 * learns of an event that has gone out, it tells in an amendment. docs/calls.md has the rules.
 *
 *     calls.c      takes each record through the rest
 *     reports.c    the calls that are remembered, and their amendments
 *     copies.c     makes one call of the reports that search.c finds, by the rules of merge.c
 *     spans.c      the tree of each trace
 *     owner.c      which run a call or a run belongs to
 *     runs.c       runs and their members; run_end.c delivers them, with their totals
 *     waiting.c    sessions and held spans, which a quiet spell settles
 *     versions.c   amendments that come as input
 *     recall.c     all of this again from the journal, after a restart
 *     growth.c     how much is remembered
 *
 * All state is in two tables of bounded size. Anything that is gone from them is left as it was
 * delivered, and only stage_fingerprints still knows its copies.
 * A form is an event as it stands, stored as a record.
 */
#ifndef HOST_STAGE_CALLS_H
#define HOST_STAGE_CALLS_H

#include "stage/call_note.h"
#include "stage/recent.h"
#include "stage/stage.h"
#include "json/json.h"

enum {
    LARGEST_FORM = RECENT_LARGEST - 256,
    DEEPEST_TRACE = 128 /* This also ends a walk round spans that name each other as parents. */
};

/* One copy of a model call or a tool call, in `history`. Its key is that of its event. The first
 * copy to be delivered leads the others. */
struct report {
    struct recent_entry entry;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t reporter;
    uint32_t lead;
    uint32_t next_copy;
    uint32_t span;
    uint32_t earlier;        /* The last model call that its library had reported in its process. */
    uint32_t input_revision; /* Of the last amendment to it that came as input. */
    uint8_t kind;
    bool is_withdrawn; /* By that amendment. */
    bool is_listed;    /* So `earlier` is set. */
    bool is_blank;     /* A model call without counts. */
    bool is_late;      /* Its call was forgotten before it came, so it is never shown. */

    /* Only for a lead. */
    bool is_shown; /* Totals have it. */
    uint32_t form; /* 0 for the first, which follows this struct. */
    uint32_t revision;
    uint32_t run;
};

/* In `history`. Its key is span_link.span. */
struct span {
    struct recent_entry entry;
    uint64_t trace;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t item; /* Its run or its report, as `kind` says; or 0. */
    uint8_t kind;
    bool has_arrived; /* Otherwise it is known only as the parent of another. */
    bool is_renewed;
};

/* In `history`, for a trace that lacks spans or has runs that make up for that. */
struct trace {
    struct recent_entry entry;
    uint32_t awaited;    /* A list of spans. */
    uint32_t timed_runs; /* A list of the runs that take calls by their time. */
    uint32_t root_run;
};

/* In `runs`. Its key is run_key_of(), so the calls of a trace that have no run yet have one too. */
struct run {
    struct recent_entry entry;
    struct call_sum sum;
    int64_t start_ns;
    int64_t end_ns;
    int64_t heard_ns; /* By our clock. */
    uint32_t renewed_as;
    uint32_t units; /* A struct unit_sum, or 0. */
    uint32_t form;  /* 0 while it is known only from its calls. */
    uint32_t span;
    uint32_t parent;
    uint32_t members;  /* A list of reports, some of which may have left. */
    uint32_t sub_runs; /* Likewise. */
    uint32_t first_member;
    uint32_t revision;
    uint32_t input_revision;
    bool is_session : 1;
    bool counts_as_run : 1; /* As last judged: it is no mere wrapper. */
    bool has_ended : 1;     /* So it may be delivered. */
    bool was_delivered : 1;
    bool is_shown : 1;
    bool is_withdrawn : 1; /* By an amendment that came as input. */
    bool is_overdue : 1;   /* No more spans are waited for. */
    bool lacks_calls : 1;  /* One came as a late copy. */
    bool is_stale : 1;     /* It is in `stale_runs`. */
};

/* An event that has been read from a form. */
struct draft {
    struct event event;
    GArray *labels;
};

struct growth {
    GArray *awaited; /* Spans that were named as parents before they came, oldest first. */
    guint passed;    /* So many of those no longer matter. */
    guint kept;      /* Its length, for undoing. */
    int doublings_left;
};

struct calls {
    struct recent history;
    struct recent runs;
    struct growth growth;
    struct journal *journal;
    struct passage *passage; /* The current one. */
    int64_t session_timeout_ns;
    int64_t blind_until_ns; /* What arrived before this was not recalled; 0 if all was. */
    bool has_adoption_lists;
    bool has_new_run; /* A call has made a run of a held span, as the next events should know. */

    /* Work that is left for catch_up(), as refs. */
    GArray *stale_spans;
    GArray *stale_reports;
    GArray *stale_runs;
    GArray *kept_stale_runs; /* For undoing. */

    GArray *waiting; /* See waiting.c. */
    guint waiting_limit;
    uint32_t parcel_start; /* The end of `history` before the current parcel. */
    uint64_t started_span; /* Of the last record, if that began a call. */

    /* Scratch. */
    struct draft was;
    struct draft now;
    struct draft other;
    struct draft owner;
    struct event_forms *forms;
    struct json_parser *parser;
    GString *packed[3]; /* For form_pack(), form_differs() and a new session. */
};

static inline struct event *draft_read(struct draft *draft, const struct record *form)
{
    record_read(form, &draft->event, draft->labels);
    return &draft->event;
}

/* Call these before changing one. */
#define HISTORY_CHANGE(calls, item) recent_change(&(calls)->history, &(item)->entry, sizeof *(item))
#define RUN_CHANGE(calls, run) recent_change(&(calls)->runs, &(run)->entry, sizeof *(run))

/* calls.c */

/* Amends the calls that are stale. */
void calls_settle_reports(struct calls *calls);

/* Enters a record's spans into their traces. */
void calls_preview(struct calls *calls, struct passage *passage, const struct call_note *note);

/* reports.c */

/* A form of the event, in the place of what `room` held. */
const struct record *form_pack_in(GString *room, const struct event *event);

/* A form of the event, which lives until the next call. */
const struct record *form_pack(struct calls *calls, const struct event *event);

/* Whether `form`, which form_pack() made, says anything else than `was`. */
bool form_differs(struct calls *calls, const struct record *form, const struct event *was);

/* 0 if it is too large. */
uint32_t form_store(struct recent *table, const struct record *form);

/* Either form may be NULL. `service` is that of the event when it was first delivered. */
void amendment_add(struct calls *calls, sb_str service, uint32_t revision, const struct event *was,
                   const struct event *now);

struct report *report_find(const struct calls *calls, sb_key key);

/* NULL if it is gone, or `copy` is NULL. */
struct report *report_lead(const struct calls *calls, const struct report *copy);

const struct record *report_form(const struct calls *calls, const struct report *lead);

/* Remembers a call that is being delivered as `form`, and counts it for `run`, which may be NULL.
 */
struct report *report_add_lead(struct calls *calls, const struct record *form,
                               const struct call_note *note, struct run *run);

/* Remembers a copy that is not delivered. */
struct report *report_add_copy(struct calls *calls, const struct record *record,
                               const struct call_note *note, struct report *lead);

/* Remembers a copy of a forgotten call, so that its amendments are dropped too. */
void report_add_late(struct calls *calls, const struct record *record,
                     const struct call_note *note);

/* Puts all the copies of `loser` under `lead`. */
void report_regroup(struct calls *calls, struct report *loser, struct report *lead);

/* Makes `form`, or with NULL nothing, what totals hold of the call, as a member of `run`. */
void report_replace(struct calls *calls, struct report *lead, const struct record *form,
                    struct run *run);

/* The same for `now`, which is not calls->was, with an amendment if that changes anything. */
void report_amend(struct calls *calls, struct report *lead, const struct event *now,
                  struct run *run);

/* Gives calls->now, which began as the lead's form, to its run, and amends the call to that. */
void report_settle(struct calls *calls, struct report *lead);

#define REPORT_FOR_EACH_COPY(copy, calls, lead)                                                    \
    for (struct report *copy = (struct report *)(lead); copy;                                      \
         (copy) = recent_at(&(calls)->history, (copy)->next_copy))

/* search.c */

/* The key under which a copy is found by its counts. */
uint64_t copies_counts_key(const struct identity *identity);

/* Lets later copies find this one, which is ready to be changed. */
void copies_index(struct calls *calls, struct report *copy, const struct identity *identity);

/* copies.c */

/* Adds what a later report with the copy's id knows of its time and ids. */
void copies_widen(struct calls *calls, struct report *copy, const struct record *record,
                  const struct call_note *note);

/* True if the passage's call is a copy of one that was delivered, which it then amends. */
bool copies_absorb(struct calls *calls, const struct call_note *note);

/* Amends a call by the passage's, which has the id of one of its copies. True if that told more. */
bool copies_repeat(struct calls *calls, struct report *copy, const struct call_note *note);

/* Withdraws the calls that `copy`, whose event is `event`, shows to be the same as its own. */
void copies_unite(struct calls *calls, struct report *copy, const struct event *event,
                  const struct call_note *note);

/* Withdraws the calls that only add up others, if one of those is among the stale reports. */
void copies_drop_sums(struct calls *calls);

/* spans.c */

/* Enters a span that has arrived, unless it is there. */
struct span *span_add(struct calls *calls, const struct span_link *link, uint32_t kind);

/* Finds or adds a trace, ready to be changed. */
struct trace *trace_open(struct calls *calls, uint64_t key);

/* Marks the spans that a trace lacks as stale. */
void trace_mark_awaited(struct calls *calls, const struct trace *trace);

/* Visits the spans under `span`, but none under one for which `visit` returns false. */
void span_walk(struct calls *calls, const struct span *span,
               bool (*visit)(struct calls *calls, const struct span *span, void *data), void *data);

/* The nearest model call above a model call's span. */
struct span *span_outer_call(const struct calls *calls, const struct span *span);

/* A run of the same name that is beside the span's own and ends with it, or NULL. It has spans
 * under it if `is_full`, and otherwise none. */
struct run *span_twin_run(struct calls *calls, const struct span *span, bool is_full);

/* NULL unless it is a run's. */
struct run *span_run(const struct calls *calls, const struct span *span);

/* owner.c */

/* A run that a trace gives. */
struct owner {
    struct run *run; /* NULL if there is none. */
    bool is_sure;    /* No span between them is missing. */
};

/* The run of what happened in `span`, which may be NULL, between those times. */
struct owner owner_of_span(struct calls *calls, const struct span *span, uint32_t kind,
                           int64_t start_ns, int64_t end_ns);

/* The best that any of a call's copies has. */
struct owner owner_of_call(struct calls *calls, const struct report *lead);

/* Gives a call's event what its run says of it, and returns that run or NULL. `traced` is from
 * one of the above, and `former` is the run that it had. Both may be NULL. */
struct run *owner_apply(struct calls *calls, struct event *event, GArray *labels,
                        struct run *traced, struct run *former);

/* Gives a run's event its parent, and that one's labels. True if it changed the event. */
bool owner_place_run(struct calls *calls, struct run *run, struct draft *draft);

/* Lets a run that has a span take the calls whose spans do not lead to it. */
void owner_announce(struct calls *calls, struct run *run, const struct event *event);

/* runs.c */

struct run *run_at(const struct calls *calls, uint32_t ref);

/* By its event's key. */
struct run *run_find(const struct calls *calls, sb_key key);

/* Finds or adds the run with that key to which the event of `header` belongs. NULL for key 0. */
struct run *run_open(struct calls *calls, uint64_t key, const struct record *header);

/* A copy, if the run is getting old, which takes its place. */
struct run *run_renew(struct calls *calls, struct run *run);

/* Counts a model call for a run, which may be NULL. */
void run_count(struct calls *calls, struct run *run, const struct record *form,
               const struct call_note *note);

/* Takes it out again. */
void run_uncount(struct calls *calls, struct run *run, const struct event *call);

void run_add_member(struct calls *calls, struct run *run, const struct report *lead);

/* Gives the calls with its agent_id the event that ends them. It is not yet delivered. */
struct run *run_describe(struct calls *calls, const struct record *form,
                         const struct call_note *note);

/* False if the form is too large to be remembered. */
bool run_set_form(struct calls *calls, struct run *run, const struct record *form);

static inline const struct record *run_form(const struct calls *calls, const struct run *run)
{
    return run ? recent_at(&calls->runs, run->form) : NULL;
}

/* False for NULL, and for a framework's span that only stands in for a run. */
static inline bool run_is_an_agent(const struct calls *calls, const struct run *run)
{
    const struct record *form = run_form(calls, run);

    return form && !(form->traits & EVENT_RUN_IF_OUTERMOST);
}

void run_mark_stale(struct calls *calls, struct run *run);
void run_mark_members_stale(struct calls *calls, const struct run *run);

/* Whether two runs, which may be NULL, have one agent's name. */
enum kinship {
    KIN_NONE,
    KIN_IN_LIBRARY,
    KIN_ACROSS_LIBRARIES
};

enum kinship run_kinship(struct calls *calls, const struct run *a, const struct run *b);

/* run_end.c */

/* Takes the passage's AgentRunComplete. */
void run_admit(struct calls *calls, const struct call_note *note);

/* Delivers, amends or withdraws a run, as what is now known of it asks. `given` is a newer form
 * that came as input, or NULL. */
void run_settle(struct calls *calls, struct run *run, const struct record *given);

/* waiting.c */

GArray *waiting_new(void);

/* Has waiting_end() look at a session or a held span until it is settled. */
void waiting_add(struct calls *calls, const struct run *run);

/* Marks as stale those that have been quiet for long enough, or all. */
void waiting_end(struct calls *calls, bool is_final);

/* versions.c */

/* Takes the passage's amendment. */
void version_admit(struct calls *calls);

/* Takes a MEMO_VERSION. */
void version_recall(struct calls *calls, const struct record *memo);

/* growth.c */

/* Makes both tables. False if there is not the memory. */
bool growth_init(struct calls *calls, uint64_t call_memory);

void growth_await(struct calls *calls, const struct span *span);

/* These keep or take back the changes to both tables. No pointer into them outlives the first. */
void growth_keep(struct calls *calls);
void growth_undo(struct calls *calls);

/* recall.c */

uint64_t calls_recall_from(void *state);
void calls_recall(void *state, struct passage *passage);

#endif
