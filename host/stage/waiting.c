/* Sessions, which end when they have been quiet, and spans that are held until it is plain
 * whether they are runs. */
#include "common/clock.h"
#include "stage/calls.h"

enum {
    LEAST_LIMIT = 1024
};

/* The spans under a span end before it, so they are not long in coming. */
static const int64_t CHILDREN_PATIENCE_NS = INT64_C(10) * NS_PER_SECOND;

/* An append that is undone leaves its waiters behind, and `key` tells those from what has their
 * refs by then. */
struct waiter {
    uint64_t key;
    uint32_t run;
};

GArray *waiting_new(void)
{
    return g_array_new(false, false, sizeof(struct waiter));
}

/* NULL if it waits no longer. */
static struct run *waiting_run(const struct calls *calls, const struct waiter *waiter)
{
    const struct run *entry = recent_at(&calls->runs, waiter->run);

    if (!entry || entry->entry.ref != waiter->run || entry->entry.key != waiter->key)
        return NULL;
    struct run *run = run_at(calls, waiter->run);
    return run && run->form && !run->was_delivered && !run->is_overdue ? run : NULL;
}

static int compare_waiters(const void *a, const void *b)
{
    uint32_t left = ((const struct waiter *)a)->run;
    uint32_t right = ((const struct waiter *)b)->run;

    return (left > right) - (left < right);
}

static void prune(struct calls *calls)
{
    struct waiter *waiters = (struct waiter *)calls->waiting->data;
    guint count = 0;

    for (guint i = 0; i < calls->waiting->len; i++) {
        bool repeats = count > 0 && waiters[count - 1].run == waiters[i].run;

        if (!repeats && waiting_run(calls, &waiters[i]))
            waiters[count++] = waiters[i];
    }
    g_array_set_size(calls->waiting, count);
}

void waiting_add(struct calls *calls, const struct run *run)
{
    struct waiter waiter = {run->entry.key, run->entry.ref};

    if (calls->waiting->len >= calls->waiting_limit) {
        g_array_sort(calls->waiting, compare_waiters);
        prune(calls);
        calls->waiting_limit = MAX(LEAST_LIMIT, 2 * calls->waiting->len);
    }
    g_array_append_val(calls->waiting, waiter);
}

/* A framework's span with a parent that has not come may be one step of a run that goes on. */
static int64_t patience_for(const struct calls *calls, const struct run *run)
{
    const struct span *span = recent_at(&calls->history, run->span);
    bool awaits_parent =
        span && span->parent && run_form(calls, run)->traits & EVENT_RUN_IF_OUTERMOST;

    if (run->is_session || awaits_parent)
        return calls->session_timeout_ns;
    return MIN(CHILDREN_PATIENCE_NS, calls->session_timeout_ns);
}

static void end_wait(struct calls *calls, struct run *run)
{
    const struct span *span = recent_at(&calls->history, run->span);
    const struct trace *trace = span ? recent_find(&calls->history, span->trace) : NULL;

    RUN_CHANGE(calls, run);
    run->is_overdue = run->has_ended = true;
    run_mark_stale(calls, run);
    if (span)
        g_array_append_val(calls->stale_spans, run->span);
    if (trace && !span->parent)
        trace_mark_awaited(calls, trace);
}

void waiting_end(struct calls *calls, bool is_final)
{
    prune(calls);
    for (guint i = 0, count = calls->waiting->len; i < count; i++) {
        struct run *run = waiting_run(calls, &g_array_index(calls->waiting, struct waiter, i));

        if (!run)
            continue;
        if (is_final || calls->passage->now_ns - run->heard_ns >= patience_for(calls, run)) {
            end_wait(calls, run);
            continue;
        }
        run = run_renew(calls, run);
        g_array_index(calls->waiting, struct waiter, i).run = run->entry.ref;
    }
}
