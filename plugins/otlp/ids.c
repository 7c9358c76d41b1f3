#include "ids.h"

#include <glib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static sb_key hash_trace(const void *data, size_t len, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, len, seed);

    return (sb_key){hash.high64, hash.low64 | 1};
}

static uint64_t hash_span(const void *data, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, len, seed) | 1;
}

/* False unless the text is exactly so many bytes in hexadecimal, dashes aside. */
static bool read_hex(sb_str text, void *id, size_t size)
{
    uint8_t bytes[sizeof(sb_key)] = {0};
    size_t digits = 0;

    for (size_t i = 0; i < text.len; i++) {
        char digit = text.ptr[i];

        if (digit == '-')
            continue;
        if (!g_ascii_isxdigit(digit) || digits == 2 * size)
            return false;
        int value = (digit & 0xf) + (digit > '9' ? 9 : 0);
        bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | value);
        digits++;
    }
    if (digits != 2 * size)
        return false;
    memcpy(id, bytes, size);
    return true;
}

static sb_str agent_id_of(const sb_event *event)
{
    switch (event->kind) {
    case SB_KIND_MODEL_CALL_COMPLETE:
        return ((const sb_model_call_complete *)event)->agent_id;
    case SB_KIND_MODEL_CALL_FAILED:
        return ((const sb_model_call_failed *)event)->agent_id;
    case SB_KIND_TOOL_CALL_COMPLETE:
        return ((const sb_tool_call_complete *)event)->agent_id;
    default:
        return ((const sb_agent_run_complete *)event)->agent_id;
    }
}

bool ids_awaits_run(const sb_event *event)
{
    sb_str agent_id = agent_id_of(event);

    return event->kind != SB_KIND_AGENT_RUN_COMPLETE && event->parent_span_id.len > 0 &&
           (agent_id.len == 0 || sb_str_equal(agent_id, event->trace_id));
}

sb_str ids_run_of(const sb_event *event)
{
    return ids_awaits_run(event) ? (sb_str){0} : agent_id_of(event);
}

/* Without a trace of its own, each run is one: a tool call does not know its run's parents. */
static struct span_ref locate_run(const sb_event *event, sb_str run)
{
    uint64_t service = hash_span(event->service.ptr, event->service.len, 0);
    struct span_ref ref = {.span = run.len > 0 ? hash_span(run.ptr, run.len, 0) : 0};

    if (read_hex(event->trace_id, &ref.trace, sizeof ref.trace) && ref.trace.high | ref.trace.low)
        return ref;
    if (event->trace_id.len > 0 && strspn(event->trace_id.ptr, "0") < event->trace_id.len)
        ref.trace = hash_trace(event->trace_id.ptr, event->trace_id.len, 0);
    else if (run.len > 0)
        ref.trace = hash_trace(run.ptr, run.len, service);
    else
        ref.trace = hash_trace(&event->key, sizeof event->key, 0);
    return ref;
}

static struct span_ids ids_of_run(const sb_agent_run_complete *run, struct span_ref own)
{
    struct span_ids ids = {own};

    if (run->parent_agent_id.len == 0)
        return ids;
    struct span_ref parent = locate_run(&run->base, run->parent_agent_id);
    if (memcmp(&parent.trace, &own.trace, sizeof own.trace) == 0)
        ids.parent = parent.span;
    else
        ids.link = parent;
    return ids;
}

/* The producer's span ids are not used: the spans between a call and its run are not sent, and
 * a backend may get the producer's spans too. */
struct span_ids ids_of_event(const sb_event *event)
{
    struct span_ref run = locate_run(event, ids_run_of(event));
    struct span_ids ids = {{run.trace, hash_span(&event->key, sizeof event->key, 0)}, run.span};
    uint64_t original = 0;

    if (event->kind == SB_KIND_AGENT_RUN_COMPLETE && run.span)
        ids = ids_of_run((const sb_agent_run_complete *)event, run);
    if (event->trace_id.len > 0 && read_hex(event->span_id, &original, sizeof original))
        ids.link = (struct span_ref){run.trace, original};
    return ids;
}

struct span_ids ids_of_correction(const sb_amendment *amendment)
{
    const sb_event *was = amendment->was;
    struct span_ref corrected = ids_of_event(was).own;
    uint64_t own = hash_span(&was->key, sizeof was->key, (uint64_t)amendment->revision + 1);

    return (struct span_ids){{corrected.trace, own}, corrected.span};
}
