/* Where a span stands in its trace. A span that makes no event leaves only this, so that the
 * calls under it can find the run above it. */
#ifndef HOST_EVENT_LINK_H
#define HOST_EVENT_LINK_H

#include "base/hash.h"
#include "event/memo.h"

/* Hashes, each of which covers the service and the trace. They are stored in the journal. */
struct span_link {
    uint64_t trace;
    uint64_t span;
    uint64_t parent; /* 0 if it has none. */
};

/* Takes the ids as an event has them. */
static inline struct span_link span_link_of(sb_str service, sb_str trace_id, sb_str span_id,
                                            sb_str parent_span_id)
{
    uint64_t trace = hash_64(trace_id.ptr, trace_id.len, hash_64(service.ptr, service.len, 0));

    return (struct span_link){
        trace,
        hash_64(span_id.ptr, span_id.len, trace),
        parent_span_id.len > 0 ? hash_64(parent_span_id.ptr, parent_span_id.len, trace) : 0,
    };
}

/* The event borrows `links`. */
static inline void event_init_links(struct event *event, const struct span_link *links,
                                    size_t count)
{
    event_init_memo(event, MEMO_LINKS, (sb_str){(const char *)links, count * sizeof *links});
}

#endif
