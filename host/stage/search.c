#include "stage/search.h"

#include "common/clock.h"
#include "stage/agree.h"

enum {
    MOST_COPIES = 16
};

static const int64_t PROCESS_SLACK_NS = INT64_C(20) * NS_PER_MS;
static const int64_t LONGEST_OPENING_NS = INT64_C(500) * NS_PER_MS;
static const int64_t CLOCK_SLACK_NS = INT64_C(5) * NS_PER_SECOND; /* Between machines. */
/* A copy with no duration may have been written down some time after its call. */
static const int64_t UNTIMED_SLACK_NS = INT64_C(600) * NS_PER_SECOND;
static const int64_t UNTIMED_PROCESS_SLACK_NS = INT64_C(30) * NS_PER_SECOND;

/* Where a session's totals are found, or else its calls. */
static uint64_t session_key(const struct identity *identity, bool of_totals)
{
    return identity->process + (of_totals ? 1 : 2);
}

static bool has_session_key(const struct identity *identity)
{
    return identity->process && (identity->is_in_session || identity->is_total);
}

void copies_index(struct calls *calls, struct report *copy, const struct identity *identity)
{
    copy->is_blank = identity->counts == NO_COUNTS;
    if (identity->response)
        recent_add_alias(&calls->history, identity->response, copy->entry.ref);
    if (identity->request)
        recent_add_alias(&calls->history, identity->request, copy->entry.ref);
    if (has_session_key(identity))
        recent_add_alias(&calls->history, session_key(identity, identity->is_total),
                         copy->entry.ref);
    search_index_in_process(calls, copy, identity);
}

const struct event *search_own_event(const struct search *search)
{
    return search->event ? search->event : passage_event(search->calls->passage);
}

static int count_copies(const struct calls *calls, const struct report *lead)
{
    int count = 0;

    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        count++;
    }
    return count;
}

struct report *search_candidate(const struct search *search, const struct report *copy)
{
    const struct calls *calls = search->calls;
    struct report *lead = report_lead(calls, copy);

    if (!lead || lead == search->lead || lead->kind != search->self.kind || !lead->is_shown)
        return NULL;
    if (count_copies(calls, lead) + count_copies(calls, search->lead) > MOST_COPIES)
        return NULL;
    return lead;
}

uint32_t report_parent(const struct calls *calls, const struct report *copy)
{
    const struct span *span = recent_at(&calls->history, copy->span);

    return span ? span->parent : 0;
}

bool reports_are_siblings(const struct calls *calls, const struct report *a, const struct report *b)
{
    return a->span && b->span && report_parent(calls, a) == report_parent(calls, b);
}

/* A report without counts may have joined by mistake, so it keeps out none that has them. */
static bool is_rival(const struct report *ours, const struct report *theirs)
{
    return ours->reporter == theirs->reporter && (ours->is_blank || !theirs->is_blank);
}

const struct report *search_rival(const struct search *search, const struct report *lead,
                                  search_exception *is_excepted)
{
    REPORT_FOR_EACH_COPY (theirs, search->calls, lead) {
        REPORT_FOR_EACH_COPY (ours, search->calls, search->lead) {
            if (is_rival(ours, theirs) && !(is_excepted && is_excepted(search, ours, theirs)))
                return theirs;
        }
    }
    return NULL;
}

/* Of several that fit, equal counts win, then a span beside its own, and then the nearest in time.
 */
void search_consider(struct search *search, const struct report *copy, const struct event *form,
                     enum merge_mode mode)
{
    const struct report *self = &search->self;
    int64_t distance = ABS(copy->end_ns - self->end_ns) / 4;

    if (!reports_are_siblings(search->calls, copy, self))
        distance += INT64_MAX / 4;
    if (!agree_in_counts(search_own_event(search), form))
        distance += INT64_MAX / 2;
    if (search->best && distance >= search->best_distance)
        return;
    search->best = report_lead(search->calls, copy);
    search->best_distance = distance;
    search->mode = mode;
}

const struct event *search_read_lead(const struct search *search, const struct report *lead)
{
    return draft_read(&search->calls->was, report_form(search->calls, lead));
}

bool reports_meet(const struct report *a, const struct report *b)
{
    bool is_untimed = a->start_ns == a->end_ns || b->start_ns == b->end_ns;

    return MAX(a->start_ns, b->start_ns) - MIN(a->end_ns, b->end_ns) <=
           (is_untimed ? UNTIMED_SLACK_NS : CLOCK_SLACK_NS);
}

static bool is_inside(const struct report *inner, const struct report *outer)
{
    bool is_untimed = inner->start_ns == inner->end_ns;
    int64_t slack_ns = is_untimed ? UNTIMED_PROCESS_SLACK_NS : PROCESS_SLACK_NS;

    return outer->start_ns - inner->start_ns <= slack_ns &&
           inner->end_ns - outer->end_ns <= slack_ns;
}

/* Some frameworks end a stream's span before its first chunk is asked for, and add counts later. */
static bool may_open(const struct report *early, const struct report *late)
{
    return early->end_ns - early->start_ns < LONGEST_OPENING_NS &&
           early->start_ns <= late->start_ns &&
           late->start_ns - early->end_ns <= UNTIMED_PROCESS_SLACK_NS &&
           late->end_ns - late->start_ns > early->end_ns - early->start_ns;
}

static bool may_be_lazy_stream(const struct search *search, const struct report *copy)
{
    const struct report *self = &search->self;

    return self->kind == SB_KIND_MODEL_CALL_COMPLETE &&
           (may_open(copy, self) || may_open(self, copy)) &&
           reports_are_siblings(search->calls, copy, self);
}

/* With no counts to compare, they must also start or end together. */
static bool meet_in_process(const struct report *a, const struct report *b)
{
    if (!is_inside(a, b) && !is_inside(b, a))
        return false;
    return !(a->is_blank || b->is_blank) || ABS(a->start_ns - b->start_ns) <= LIBRARY_SLACK_NS ||
           ABS(a->end_ns - b->end_ns) <= LIBRARY_SLACK_NS;
}

/* A shared id counts for more than a report without counts that the searcher has met before. */
static bool yields_to_id(const struct search *search, const struct report *ours,
                         const struct report *theirs)
{
    return ours->is_blank && ours->span != search->self.span;
}

void search_try(struct search *search, const struct report *copy, bool shares_id)
{
    const struct report *self = &search->self;

    if (copy->reporter == self->reporter) {
        if (!shares_id)
            search_try_stream(search, copy);
        return;
    }
    bool meets = shares_id ? reports_meet(copy, self) : meet_in_process(copy, self);
    if (!meets && (shares_id || !may_be_lazy_stream(search, copy)))
        return;
    const struct report *lead = search_candidate(search, copy);
    if (!lead || search_rival(search, lead, shares_id ? yields_to_id : NULL))
        return;
    const struct event *form = search_read_lead(search, lead);
    const struct event *own = search_own_event(search);
    if (agree_as_copies(own, form, shares_id) && (meets || agree_in_counts(own, form)))
        search_consider(search, copy, form, MERGE_PEER);
}

void search_key(struct search *search, uint64_t key, bool is_id)
{
    const struct recent *history = &search->calls->history;
    const struct recent_alias *alias = key ? recent_find(history, key) : NULL;

    for (int i = 0; alias && i < MOST_LOOKED_AT;
         alias = recent_search(history, alias->entry.next_in_bucket, key), i++) {
        const struct report *copy = recent_at(history, alias->target);

        search->knows_key |= report_lead(search->calls, copy) != NULL;
        if (copy)
            search_try(search, copy, is_id);
    }
}

static bool ends_during(const struct report *call, const struct report *total)
{
    return total->start_ns - call->end_ns <= CLOCK_SLACK_NS &&
           call->end_ns - total->end_ns <= CLOCK_SLACK_NS;
}

/* A total gives way to one of the calls that it adds up, and the others then count beside that. */
static void search_session(struct search *search, const struct identity *identity)
{
    const struct recent *history = &search->calls->history;
    bool is_total = identity->is_total;
    uint64_t key = session_key(identity, !is_total);
    const struct recent_alias *alias = recent_find(history, key);

    for (int i = 0; alias && i < MOST_LOOKED_AT;
         alias = recent_search(history, alias->entry.next_in_bucket, key), i++) {
        const struct report *copy = recent_at(history, alias->target);

        if (!copy ||
            !(is_total ? ends_during(copy, &search->self) : ends_during(&search->self, copy)))
            continue;
        const struct report *lead = search_candidate(search, copy);
        if (!lead || search_rival(search, lead, NULL))
            continue;
        bool has_given_way = (is_total ? search->lead : lead)->next_copy != 0;
        if (!has_given_way)
            search_consider(search, copy, search_read_lead(search, lead),
                            is_total ? MERGE_OTHER_IS_SUM : MERGE_KEPT_IS_SUM);
    }
}

bool search_find(struct search *search)
{
    const struct identity *identity = &search->note->identity;

    search->best = NULL;
    search_nest(search);
    if (!search->best && !search_parts(search)) {
        search_key(search, identity->response, true);
        search_key(search, identity->request, true);
    }
    if (!search->best && has_session_key(identity))
        search_session(search, identity);
    if (!search->best)
        search_process(search, identity);
    return search->best != NULL;
}
