#include "stage/search.h"

#include "common/clock.h"
#include "stage/model_names.h"

enum {
    MOST_LOOKED_AT = 2048, /* For one key, so that an id that never changes cannot stall us. */
    MOST_COPIES = 16,
    MOST_LIBRARIES = 8,
};

static const int64_t PROCESS_SLACK_NS = INT64_C(20) * NS_PER_MS;
static const int64_t CLOCK_SLACK_NS = INT64_C(5) * NS_PER_SECOND; /* Between machines. */
/* A copy with no duration may have been written down some time after its call. */
static const int64_t UNTIMED_SLACK_NS = INT64_C(600) * NS_PER_SECOND;
static const int64_t UNTIMED_PROCESS_SLACK_NS = INT64_C(30) * NS_PER_SECOND;

/* In `history`: the libraries that have reported calls in one process. */
struct process {
    struct recent_entry entry;
    uint64_t libraries[MOST_LIBRARIES]; /* 0 after the last. */
    uint32_t latest[MOST_LIBRARIES]; /* Each one's last model call, which leads to the earlier. */
};

static uint64_t counts_key(const struct identity *identity, uint64_t library)
{
    return identity->process ^ library ^ identity->counts;
}

static uint64_t other_counts_key(const struct identity *identity, uint64_t library)
{
    return identity->other_counts ? identity->process ^ library ^ identity->other_counts : 0;
}

uint64_t copies_counts_key(const struct identity *identity)
{
    return counts_key(identity, identity->library);
}

static struct process *open_process(struct recent *history, uint64_t key)
{
    struct process *process = recent_find(history, key);

    if (!process) {
        process = recent_add(history, key, sizeof *process);
        *process = (struct process){process->entry};
    } else if (recent_is_getting_old(history, &process->entry)) {
        process = recent_renew(history, &process->entry, sizeof *process);
    }
    return process;
}

static void add_to_library(struct calls *calls, struct report *copy,
                           const struct identity *identity)
{
    struct process *process = open_process(&calls->history, identity->process);
    size_t i = 0;

    while (i < MOST_LIBRARIES && process->libraries[i] &&
           process->libraries[i] != identity->library)
        i++;
    if (i == MOST_LIBRARIES)
        return;
    if (!process->libraries[i]) {
        HISTORY_CHANGE(calls, process);
        process->libraries[i] = identity->library;
    }
    if (copy->kind != SB_KIND_MODEL_CALL_COMPLETE || copy->is_listed)
        return;
    HISTORY_CHANGE(calls, process);
    copy->is_listed = true;
    copy->earlier = process->latest[i];
    process->latest[i] = copy->entry.ref;
}

static bool has_counts_key(const struct identity *identity)
{
    return identity->counts && identity->library;
}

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
    if (!has_counts_key(identity))
        return;
    add_to_library(calls, copy, identity);
    recent_add_alias(&calls->history, copies_counts_key(identity), copy->entry.ref);
    if (identity->other_counts)
        recent_add_alias(&calls->history, other_counts_key(identity, identity->library),
                         copy->entry.ref);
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

static uint32_t parent_of(const struct calls *calls, const struct report *copy)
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
                (!is_nest || parent_of(calls, ours) == parent_of(calls, theirs)))
                return true;
        }
    }
    return false;
}

static bool has_equal_input(const struct event *a, const struct event *b)
{
    if (a->base.kind != SB_KIND_MODEL_CALL_COMPLETE || !a->call.usage || !b->call.usage)
        return false;
    return usage_all_input(a->call.usage) == usage_all_input(b->call.usage);
}

static bool has_equal_counts(const struct event *a, const struct event *b)
{
    return has_equal_input(a, b) && a->call.usage->output_tokens == b->call.usage->output_tokens;
}

/* Of several that fit, equal counts win, and then the nearest in time. */
static void consider(struct search *search, const struct report *copy, const struct event *form,
                     enum merge_mode mode)
{
    const struct report *self = &search->self;
    int64_t distance = ABS(copy->end_ns - self->end_ns) / 2;

    if (!has_equal_counts(search_own_event(search), form))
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

static bool texts_conflict(sb_str a, sb_str b)
{
    return a.len > 0 && b.len > 0 && !sb_str_equal(a, b);
}

static bool can_nest(const struct event *a, const struct event *b)
{
    if (a->base.kind == SB_KIND_TOOL_CALL_COMPLETE)
        return sb_str_equal(tool_name_bare(a->tool.tool_name), tool_name_bare(b->tool.tool_name)) &&
               !texts_conflict(a->tool.tool_use_id, b->tool.tool_use_id);
    return model_is_embedding(a->call.model) == model_is_embedding(b->call.model);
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

static bool says_nothing(const struct event *event)
{
    return event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && !event->call.usage &&
           event->call.cost_source == SB_COST_UNPRICED;
}

static bool has_copy_under(const struct calls *calls, const struct report *lead,
                           const struct span *outer)
{
    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        if (parent_of(calls, copy) == outer->entry.ref)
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
    bool is_sum = !says_nothing(is_inner ? own : form) && !has_equal_input(own, form) &&
                  (differs || span_has_many_inner(search->calls, outer));
    enum merge_mode sum_mode = is_inner ? MERGE_KEPT_IS_SUM : MERGE_OTHER_IS_SUM;

    if (can_nest(own, form))
        consider(search, copy, form, is_sum ? sum_mode : MERGE_PEER);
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

static bool times_meet(const struct report *a, const struct report *b)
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

static bool has_unsure_output(const struct event *event)
{
    const sb_usage *usage = event->call.usage;

    return (usage_is_doubted_for(usage, COST_MISSING_COUNT) ||
            usage_is_doubted_for(usage, COST_DOUBTFUL_COUNT)) &&
           sb_str_equal(cost_note_subject(usage->doubt), sb_str_of("output_tokens"));
}

/* Anthropic's input_tokens lacks the cache, and some libraries drop one cache count or both. */
static bool leaves_cache_out(const struct event *poor, const struct event *rich)
{
    const sb_usage *some = poor->call.usage;
    const sb_usage *all = rich->call.usage;

    return some && all && poor->base.flags & SB_EVENT_USAGE_UNSURE &&
           some->input_tokens == all->input_tokens && some->output_tokens == all->output_tokens &&
           (!some->cache_read_tokens || some->cache_read_tokens == all->cache_read_tokens) &&
           (!some->cache_write_tokens || some->cache_write_tokens == all->cache_write_tokens);
}

static bool counts_agree(const struct event *a, const struct event *b)
{
    if (says_nothing(a) || says_nothing(b))
        return true;
    if (has_equal_input(a, b))
        return has_equal_counts(a, b) || has_unsure_output(a) || has_unsure_output(b);
    return leaves_cache_out(a, b) || leaves_cache_out(b, a);
}

static bool forms_agree(const struct event *a, const struct event *b, bool shares_id)
{
    if (a->base.kind == SB_KIND_TOOL_CALL_COMPLETE)
        return can_nest(a, b) &&
               (!a->tool.library.ptr || ABS(a->base.ts_ns - b->base.ts_ns) <= TOOL_SLACK_NS);
    if (!model_names_agree(a->call.model, b->call.model))
        return false;
    if (a->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return !texts_conflict(a->model_failed.request_id, b->model_failed.request_id);
    if (texts_conflict(a->call.response_id, b->call.response_id))
        return false;
    if (shares_id)
        return !merge_counts_conflict(a, b);
    return !texts_conflict(a->call.request_id, b->call.request_id) && counts_agree(a, b);
}

static void try_copy(struct search *search, const struct report *copy, bool shares_id)
{
    const struct report *self = &search->self;

    if (copy->reporter == self->reporter ||
        !(shares_id ? times_meet(copy, self) : is_inside(copy, self) || is_inside(self, copy)))
        return;
    const struct report *lead = search_candidate(search, copy);
    if (!lead || shares_reporter(search, lead, false))
        return;
    const struct event *form = search_read_lead(search, lead);
    if (forms_agree(search_own_event(search), form, shares_id))
        consider(search, copy, form, MERGE_PEER);
}

static void search_key(struct search *search, uint64_t key, bool is_id)
{
    const struct recent *history = &search->calls->history;
    const struct recent_alias *alias = key ? recent_find(history, key) : NULL;

    for (int i = 0; alias && i < MOST_LOOKED_AT;
         alias = recent_search(history, alias->entry.next_in_bucket, key), i++) {
        const struct report *copy = recent_at(history, alias->target);

        search->knows_key |= report_lead(search->calls, copy) != NULL;
        if (copy)
            try_copy(search, copy, is_id);
    }
}

static void search_list(struct search *search, uint32_t latest)
{
    const struct recent *history = &search->calls->history;
    const struct report *copy = recent_at(history, latest);

    for (int i = 0; copy && i < MOST_LOOKED_AT; copy = recent_at(history, copy->earlier), i++)
        try_copy(search, copy, false);
}

/* A report without counts may be the copy of any call in its time. */
static void search_library(struct search *search, const struct identity *identity, uint64_t library,
                           uint32_t latest)
{
    const struct identity blank = {.process = identity->process, .counts = NO_COUNTS};

    if (identity->counts == NO_COUNTS) {
        search_list(search, latest);
        return;
    }
    search_key(search, counts_key(identity, library), false);
    search_key(search, other_counts_key(identity, library), false);
    if (!search->best && search->self.kind == SB_KIND_MODEL_CALL_COMPLETE)
        search_key(search, counts_key(&blank, library), false);
}

static void search_process(struct search *search, const struct identity *identity)
{
    const struct process *process = recent_find(&search->calls->history, identity->process);

    for (size_t i = 0; process && i < MOST_LIBRARIES && process->libraries[i]; i++) {
        if (process->libraries[i] != identity->library)
            search_library(search, identity, process->libraries[i], process->latest[i]);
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
            consider(search, copy, search_read_lead(search, lead),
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
    if (!search->best && has_counts_key(identity))
        search_process(search, identity);
    return search->best != NULL;
}
