/* The tree of each trace, which grows from its leaves as often as from its root. */
#include "stage/calls.h"

enum {
    MOST_SIBLINGS = 32,
    MOST_AWAITED = 1 << 14 /* That one run looks at, so that a vast trace cannot stall us. */
};

struct trace *trace_open(struct calls *calls, uint64_t key)
{
    struct trace *trace = recent_find(&calls->history, key);

    if (trace && recent_is_getting_old(&calls->history, &trace->entry))
        return recent_renew(&calls->history, &trace->entry, sizeof *trace);
    if (trace) {
        HISTORY_CHANGE(calls, trace);
        return trace;
    }
    trace = recent_add(&calls->history, key, sizeof *trace);
    *trace = (struct trace){trace->entry};
    return trace;
}

void trace_mark_awaited(struct calls *calls, const struct trace *trace)
{
    int count = 0;

    RECENT_FOR_EACH_CELL (cell, &calls->history, trace->awaited) {
        const struct span *span = recent_at(&calls->history, cell->target);

        if (span && !span->has_arrived)
            g_array_append_val(calls->stale_spans, cell->target);
        if (++count == MOST_AWAITED)
            return;
    }
}

static struct span *add(struct calls *calls, uint64_t key, uint64_t trace)
{
    struct span *span = recent_add(&calls->history, key, sizeof *span);

    *span = (struct span){span->entry, trace};
    return span;
}

static void set_parent(struct calls *calls, struct span *span, struct span *parent)
{
    HISTORY_CHANGE(calls, parent);
    span->parent = parent->entry.ref;
    span->next_sibling = parent->first_child;
    parent->first_child = span->entry.ref;
}

/* A span that is long in coming gets a new entry above its old one, so that its later children
 * still lead to it when that is gone. */
static struct span *await(struct calls *calls, uint64_t key, uint64_t trace)
{
    struct span *old = recent_find(&calls->history, key);

    if (old && (old->has_arrived || !recent_is_getting_old(&calls->history, &old->entry)))
        return old;
    struct span *span = add(calls, key, trace);
    recent_push(&calls->history, &trace_open(calls, trace)->awaited, span->entry.ref);
    growth_await(calls, span);
    if (old) {
        HISTORY_CHANGE(calls, old);
        old->has_arrived = true;
        span->is_renewed = true;
        set_parent(calls, old, span);
    }
    return span;
}

static bool is_of_earlier_parcel(const struct calls *calls, const struct span *span)
{
    return span->is_renewed || recent_age(&calls->history, span->entry.ref) >
                                   recent_age(&calls->history, calls->parcel_start);
}

struct span *span_add(struct calls *calls, const struct span_link *link, uint32_t kind)
{
    struct span *span = recent_find(&calls->history, link->span);

    if (!span)
        span = add(calls, link->span, link->trace);
    /* A log record tells of its span without naming the parent. */
    bool gains_parent = link->parent && link->parent != link->span && !span->parent;
    if (span->has_arrived && !gains_parent && (span->kind || !kind))
        return span;
    HISTORY_CHANGE(calls, span);
    span->has_arrived = true;
    if (!span->kind)
        span->kind = (uint8_t)kind;
    if (gains_parent)
        set_parent(calls, span, await(calls, link->parent, link->trace));
    if (is_of_earlier_parcel(calls, span))
        g_array_append_val(calls->stale_spans, span->entry.ref);
    return span;
}

static void walk(struct calls *calls, const struct span *span, int depth, uint32_t top,
                 bool (*visit)(struct calls *calls, const struct span *span, void *data),
                 void *data)
{
    for (const struct span *child = recent_at(&calls->history, span->first_child); child;
         child = recent_at(&calls->history, child->next_sibling)) {
        if (child->entry.ref != top && visit(calls, child, data) && depth < DEEPEST_TRACE)
            walk(calls, child, depth + 1, top, visit, data);
    }
}

void span_walk(struct calls *calls, const struct span *span,
               bool (*visit)(struct calls *calls, const struct span *span, void *data), void *data)
{
    walk(calls, span, 1, span->entry.ref, visit, data);
}

struct span *span_outer_call(const struct calls *calls, const struct span *span)
{
    if (span->kind != SB_KIND_MODEL_CALL_COMPLETE)
        return NULL;
    struct span *above = recent_at(&calls->history, span->parent);

    for (int depth = 0; above && depth < DEEPEST_TRACE; depth++) {
        if (above->kind == span->kind)
            return above;
        above = recent_at(&calls->history, above->parent);
    }
    return NULL;
}

struct run *span_run(const struct calls *calls, const struct span *span)
{
    return span->kind == SB_KIND_AGENT_RUN_COMPLETE ? run_at(calls, span->item) : NULL;
}

struct run *span_twin_run(struct calls *calls, const struct span *span, bool is_full)
{
    const struct span *parent = recent_at(&calls->history, span->parent);
    const struct span *sibling = parent ? recent_at(&calls->history, parent->first_child) : NULL;
    const struct run *own = span_run(calls, span);

    for (int i = 0; own && sibling && i < MOST_SIBLINGS; i++) {
        struct run *run = span_run(calls, sibling);

        if (run && (sibling->first_child != 0) == is_full &&
            ABS(run->end_ns - own->end_ns) <= LIBRARY_SLACK_NS &&
            run_kinship(calls, own, run) != KIN_NONE)
            return run;
        sibling = recent_at(&calls->history, sibling->next_sibling);
    }
    return NULL;
}
