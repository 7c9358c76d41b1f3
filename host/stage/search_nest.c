/* Finds the copy of a call whose span is directly above or under the searcher's. */
#include "stage/agree.h"
#include "stage/search.h"

enum {
    MOST_CROSSINGS = 64
};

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

/* With no agent between them. */
static bool is_above(const struct calls *calls, const struct report *outer,
                     const struct report *inner)
{
    const struct span *span = recent_at(&calls->history, report_parent(calls, inner));

    for (int depth = 0; span && depth < DEEPEST_TRACE; depth++) {
        if (run_is_an_agent(calls, span_run(calls, span)))
            return false;
        if (span->entry.ref == outer->span)
            return true;
        span = recent_at(&calls->history, span->parent);
    }
    return false;
}

bool reports_are_layers(const struct search *search, const struct report *ours,
                        const struct report *theirs)
{
    return is_above(search->calls, ours, theirs) || is_above(search->calls, theirs, ours);
}

/* A span without counts adds nothing to the call above it, unless it is a second try. */
static bool may_join_above(const struct search *search, const struct report *ours,
                           const struct report *theirs)
{
    return reports_are_layers(search, ours, theirs) ||
           (ours->is_blank && !reports_are_siblings(search->calls, ours, theirs));
}

/* NULL unless the span has a report of the searcher's kind. */
static const struct report *report_in(const struct search *search, const struct span *span)
{
    if (!span || span->kind != search->self.kind)
        return NULL;
    return recent_at(&search->calls->history, span->item);
}

/* The report in the span directly above that of `copy`, or else in the first under it. */
static const struct report *next_in_nest(const struct search *search, const struct report *copy,
                                         bool is_upward)
{
    const struct recent *history = &search->calls->history;
    const struct span *span = recent_at(history, copy->span);

    if (!span || is_upward)
        return report_in(search, recent_at(history, report_parent(search->calls, copy)));
    span = recent_at(history, span->first_child);
    for (int i = 0; span && !report_in(search, span) && i < MOST_LOOKED_AT; i++)
        span = recent_at(history, span->next_sibling);
    return report_in(search, span);
}

/* Equal calls in parallel may have been paired crosswise before all their spans came. If `rival`
 * has taken the searcher's place, the searcher takes that of `rival`, and the count is right. */
static void try_crosswise(struct search *search, const struct report *rival, bool is_upward)
{
    for (int i = 0; rival && i < MOST_CROSSINGS; i++) {
        const struct report *copy = next_in_nest(search, rival, is_upward);
        const struct report *lead = search_candidate(search, copy);

        if (!lead || lead == report_lead(search->calls, rival))
            return;
        rival = search_rival(search, lead, NULL);
        if (rival)
            continue;
        const struct event *form = search_read_lead(search, lead);
        if (agree_as_copies(search_own_event(search), form, false))
            search_consider(search, copy, form, MERGE_PEER);
    }
}

/* A library that fails to close a span puts the next calls under it. Clocks may differ otherwise.
 */
static bool starts_after(const struct report *inner, const struct report *outer)
{
    return inner->reporter == outer->reporter && inner->start_ns > outer->end_ns;
}

/* `outer` is the searcher's span, or else that of `copy`. */
static void weigh(struct search *search, const struct report *copy, const struct report *lead,
                  const struct span *outer)
{
    const struct event *form = search_read_lead(search, lead);
    const struct event *own = search_own_event(search);
    bool is_inner = copy->span == outer->entry.ref;
    const struct event *outer_call = is_inner ? form : own;
    const struct event *inner_call = is_inner ? own : form;
    bool differs = merge_counts_conflict(own, form);

    if (!agree_as_nest(own, form) || (differs && !may_add_up(outer_call, inner_call)))
        return;
    if (differs &&
        (is_inner ? starts_after(&search->self, copy) : starts_after(copy, &search->self)))
        return;
    /* A sum gives way to one call only, even if another library reports the next. */
    if (differs && has_copy_under(search->calls, is_inner ? lead : search->lead, outer))
        return;
    /* Several inner spans with the outer one's input are copies from several libraries. */
    bool is_sum = !call_says_nothing(inner_call) && !agree_in_input(own, form) &&
                  (differs || span_has_many_inner(search->calls, outer));
    enum merge_mode sum_mode = is_inner ? MERGE_KEPT_IS_SUM : MERGE_OTHER_IS_SUM;

    search_consider(search, copy, form, is_sum ? sum_mode : MERGE_PEER);
}

static void try_nest(struct search *search, const struct span *neighbour, const struct span *outer)
{
    const struct report *copy = report_in(search, neighbour);
    const struct report *lead = copy ? search_candidate(search, copy) : NULL;
    bool is_upward = neighbour == outer;

    if (!lead)
        return;
    const struct report *rival =
        search_rival(search, lead, is_upward ? may_join_above : reports_are_layers);
    if (rival)
        try_crosswise(search, rival, is_upward);
    else
        weigh(search, copy, lead, outer);
}

void search_nest(struct search *search)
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
