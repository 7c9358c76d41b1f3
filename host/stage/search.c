#include "stage/search.h"

#include "common/clock.h"
#include "stage/agree.h"

enum {
    MOST_COPIES = 16
};

static const int64_t PROCESS_SLACK_NS = INT64_C(20) * NS_PER_MS;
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

/* A library tells of a call once, so two of its reports are two calls. In a nest, that holds only
 * for spans with one parent, since a library may trace two layers. */
static bool shares_reporter(const struct search *search, const struct report *lead, bool is_nest)
{
    const struct calls *calls = search->calls;

    REPORT_FOR_EACH_COPY (theirs, calls, lead) {
        REPORT_FOR_EACH_COPY (ours, calls, search->lead) {
            if (ours->reporter == theirs->reporter &&
                (!is_nest || report_parent(calls, ours) == report_parent(calls, theirs)))
                return true;
        }
    }
    return false;
}

/* Of several that fit, equal counts win, and then the nearest in time. */
void search_consider(struct search *search, const struct report *copy, const struct event *form,
                     enum merge_mode mode)
{
    const struct report *self = &search->self;
    int64_t distance = ABS(copy->end_ns - self->end_ns) / 2;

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

bool span_has_many_inner(const struct calls *calls, const struct span *outer)
{
    const struct span *child = recent_at(&calls->history, outer->first_child);
    int count = 0;

    for (int i = 0; child && count < 2 && i < MOST_LOOKED_AT; i++) {
        if (child->kind == outer->kind)
            count++;
        child = recent_at(&calls->history, child->next_sibling);
    }
    return count > 1;
}

static bool has_copy_under(const struct calls *calls, const struct report *lead,
                           const struct span *outer)
{
    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        if (report_parent(calls, copy) == outer->entry.ref)
            return true;
    }
    return false;
}

static void try_nest(struct search *search, const struct span *neighbour, const struct span *outer)
{
    if (neighbour->kind != search->self.kind)
        return;
    const struct report *copy = recent_at(&search->calls->history, neighbour->item);
    const struct report *lead = search_candidate(search, copy);
    if (!lead || shares_reporter(search, lead, true))
        return;
    const struct event *form = search_read_lead(search, lead);
    const struct event *own = search_own_event(search);
    bool is_inner = neighbour == outer;
    bool differs = merge_counts_conflict(own, form);
    /* A sum gives way to one call only, even if another library reports the next. */
    if (differs && has_copy_under(search->calls, is_inner ? lead : search->lead, outer))
        return;
    /* Several inner spans with the outer one's input are copies from several libraries. */
    bool is_sum = !call_says_nothing(is_inner ? own : form) && !agree_in_input(own, form) &&
                  (differs || span_has_many_inner(search->calls, outer));
    enum merge_mode sum_mode = is_inner ? MERGE_KEPT_IS_SUM : MERGE_OTHER_IS_SUM;

    if (agree_as_nest(own, form))
        search_consider(search, copy, form, is_sum ? sum_mode : MERGE_PEER);
}

static void search_nest(struct search *search)
{
    const struct recent *history = &search->calls->history;
    const struct span *span = recent_at(history, search->self.span);

    if (!span)
        return;
    const struct span *parent = recent_at(history, span->parent);
    if (parent)
        try_nest(search, parent, parent);
    const struct span *child = recent_at(history, span->first_child);
    for (int i = 0; child && i < MOST_LOOKED_AT; i++) {
        try_nest(search, child, span);
        child = recent_at(history, child->next_sibling);
    }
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

void search_try(struct search *search, const struct report *copy, bool shares_id)
{
    const struct report *self = &search->self;

    if (copy->reporter == self->reporter) {
        if (!shares_id)
            search_try_stream(search, copy);
        return;
    }
    if (!(shares_id ? reports_meet(copy, self) : is_inside(copy, self) || is_inside(self, copy)))
        return;
    const struct report *lead = search_candidate(search, copy);
    if (!lead || shares_reporter(search, lead, false))
        return;
    const struct event *form = search_read_lead(search, lead);
    if (agree_as_copies(search_own_event(search), form, shares_id))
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
        if (!lead || shares_reporter(search, lead, false))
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
