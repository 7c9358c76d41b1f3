/* Finds the copies that share no id: those that the libraries of one process report. */
#include "stage/agree.h"
#include "stage/search.h"

enum {
    MOST_LIBRARIES = 8,
    MOST_OVERTAKEN = 32, /* Calls between the end of a stream and its start, if that comes last. */
};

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

static uint64_t no_counts_key(const struct identity *identity, uint64_t library)
{
    return identity->process ^ library ^ NO_COUNTS;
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

/* Returns the place that is free. */
static size_t drop_first_library(struct calls *calls, struct process *process)
{
    const size_t last = MOST_LIBRARIES - 1;

    HISTORY_CHANGE(calls, process);
    memmove(process->libraries, process->libraries + 1, last * sizeof *process->libraries);
    memmove(process->latest, process->latest + 1, last * sizeof *process->latest);
    process->libraries[last] = 0;
    process->latest[last] = 0;
    return last;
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
        i = drop_first_library(calls, process);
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

void search_index_in_process(struct calls *calls, struct report *copy,
                             const struct identity *identity)
{
    if (!has_counts_key(identity))
        return;
    add_to_library(calls, copy, identity);
    recent_add_alias(&calls->history, copies_counts_key(identity), copy->entry.ref);
    if (identity->other_counts)
        recent_add_alias(&calls->history, other_counts_key(identity, identity->library),
                         copy->entry.ref);
}

static bool is_instant(const struct report *copy)
{
    return copy->end_ns - copy->start_ns < NS_PER_MS;
}

static bool has_one_part(const struct calls *calls, const struct report *lead, uint64_t reporter)
{
    int count = 0;

    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        count += copy->reporter == reporter;
    }
    return count == 1;
}

/* A library may tell of a stream in two spans side by side: one that opens it and has no counts,
 * and an instant at its end. Parallel streams may be paired crosswise, and still count right. */
void search_try_stream(struct search *search, const struct report *copy)
{
    const struct calls *calls = search->calls;
    const struct report *self = &search->self;

    if (is_instant(copy) == is_instant(self) || !reports_meet(copy, self) ||
        !reports_are_siblings(calls, copy, self))
        return;
    const struct report *lead = search_candidate(search, copy);
    if (!lead || !has_one_part(calls, lead, self->reporter) ||
        !has_one_part(calls, search->lead, self->reporter))
        return;
    const struct event *form = search_read_lead(search, lead);
    if (agree_as_copies(search_own_event(search), form, false))
        search_consider(search, copy, form, MERGE_PEER);
}

static void search_list(struct search *search, uint32_t latest, int most)
{
    const struct recent *history = &search->calls->history;
    const struct report *copy = recent_at(history, latest);

    for (int i = 0; copy && i < most; copy = recent_at(history, copy->earlier), i++)
        search_try(search, copy, false);
}

/* A report without counts may be the copy of any call in its time. */
static void search_library(struct search *search, const struct identity *identity, uint64_t library,
                           uint32_t latest)
{
    if (identity->counts == NO_COUNTS) {
        search_list(search, latest, MOST_LOOKED_AT);
        return;
    }
    search_key(search, counts_key(identity, library), false);
    search_key(search, other_counts_key(identity, library), false);
    if (!search->best && search->self.kind == SB_KIND_MODEL_CALL_COMPLETE)
        search_key(search, no_counts_key(identity, library), false);
}

/* For the other half of a stream. */
static void search_own_library(struct search *search, const struct identity *identity,
                               uint32_t latest)
{
    if (!search->self.span || search->self.kind != SB_KIND_MODEL_CALL_COMPLETE)
        return;
    if (is_instant(&search->self))
        search_key(search, no_counts_key(identity, identity->library), false);
    else if (identity->counts == NO_COUNTS)
        search_list(search, latest, MOST_OVERTAKEN);
}

void search_process(struct search *search, const struct identity *identity)
{
    if (!has_counts_key(identity))
        return;
    const struct process *process = recent_find(&search->calls->history, identity->process);

    for (size_t i = 0; process && i < MOST_LIBRARIES && process->libraries[i]; i++) {
        if (process->libraries[i] != identity->library)
            search_library(search, identity, process->libraries[i], process->latest[i]);
        else
            search_own_library(search, identity, process->latest[i]);
    }
}
