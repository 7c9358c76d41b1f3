#include "stage/unclaimed.h"

#include "base/hash.h"
#include "base/ring.h"
#include "common/clock.h"
#include "otlp/otlp.h"

enum {
    UNCLAIMED_CALLS = 1 << 16,
    MOST_LOOKED_AT = 1 << 14,      /* By one run, so that a vast trace cannot stall the intake. */
    CLOCK_SLACK_NS = 2 * NS_PER_MS /* Some producers round a span's start to a millisecond. */
};

/* Its key is that of its service and trace. */
struct call {
    struct ring_entry entry;
    uint64_t span;
    uint64_t parent;
    int64_t start_ns;
    int64_t end_ns;
    struct call_sum part;
    bool is_waiting;
};

struct unclaimed {
    struct ring calls;
    int64_t forgotten_ns; /* The latest end of a call that was forgotten while it waited. */
    GArray *flipped;      /* The serials of the calls whose is_waiting changed, for undoing. */
    GArray *listed;       /* The spans that the current run lists, sorted. */
    struct json_parser *parser;
};

static void forget(void *entry, void *data)
{
    const struct call *call = entry;
    struct unclaimed *unclaimed = data;

    if (call->is_waiting)
        unclaimed->forgotten_ns = MAX(unclaimed->forgotten_ns, call->end_ns);
}

struct unclaimed *unclaimed_new(void)
{
    struct unclaimed *unclaimed = g_new(struct unclaimed, 1);

    *unclaimed = (struct unclaimed){
        .forgotten_ns = INT64_MIN,
        .flipped = g_array_new(false, false, sizeof(uint32_t)),
        .listed = g_array_new(false, false, sizeof(uint64_t)),
        .parser = json_parser_new(),
    };
    ring_init(&unclaimed->calls, UNCLAIMED_CALLS, sizeof(struct call), forget, unclaimed);
    return unclaimed;
}

void unclaimed_free(struct unclaimed *unclaimed)
{
    ring_clear(&unclaimed->calls);
    g_array_unref(unclaimed->flipped);
    g_array_unref(unclaimed->listed);
    json_parser_free(unclaimed->parser);
    g_free(unclaimed);
}

static uint64_t hash_of(sb_str text, uint64_t seed)
{
    return hash_64(text.ptr, text.len, seed);
}

static uint64_t trace_of(const sb_event *event)
{
    return hash_of(event->trace_id, hash_of(event->service, 0));
}

static int64_t start_of(const sb_event *event, double duration_ms)
{
    double duration_ns = duration_ms * NS_PER_MS;

    return duration_ns < (double)event->ts_ns ? event->ts_ns - (int64_t)MAX(duration_ns, 0) : 0;
}

static void flip(struct unclaimed *unclaimed, struct call *call)
{
    call->is_waiting = !call->is_waiting;
    g_array_append_val(unclaimed->flipped, call->entry.serial);
}

struct call_place call_place_of(const struct event *call)
{
    const sb_event *base = &call->base;
    bool failed = base->kind == SB_KIND_MODEL_CALL_FAILED;

    return (struct call_place){
        .trace = trace_of(base),
        .span = hash_of(base->span_id, 0),
        .parent = hash_of(base->parent_span_id, 0),
        .start_ns =
            start_of(base, failed ? call->model_failed.duration_ms : call->call.duration_ms),
        .end_ns = base->ts_ns,
    };
}

void unclaimed_add(struct unclaimed *unclaimed, const struct call_place *place,
                   const struct call_sum *sum)
{
    struct call *call = ring_add(&unclaimed->calls, place->trace);

    call->span = place->span;
    call->parent = place->parent;
    call->start_ns = place->start_ns;
    call->end_ns = place->end_ns;
    call->part = *sum;
    flip(unclaimed, call);
}

static int compare_spans(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

/* False if the run has no list. */
static bool read_list(struct unclaimed *unclaimed, sb_str extra)
{
    const char *cause;
    const struct json *root = extra.ptr ? json_parse(unclaimed->parser, extra, &cause) : NULL;
    const struct json *list = json_member(unclaimed->parser, root, OTLP_ADOPTED);

    g_array_set_size(unclaimed->listed, 0);
    if (!list || list->kind != JSON_ARRAY)
        return false;
    JSON_FOR_EACH_ITEM (item, list) {
        uint64_t span = hash_of(json_text(unclaimed->parser, item), 0);

        g_array_append_val(unclaimed->listed, span);
    }
    g_array_sort(unclaimed->listed, compare_spans);
    return true;
}

static bool is_within(const struct call *call, int64_t start_ns, int64_t end_ns)
{
    return call->start_ns >= start_ns - CLOCK_SLACK_NS && call->end_ns - CLOCK_SLACK_NS <= end_ns;
}

enum adoption unclaimed_adopt(struct unclaimed *unclaimed, const sb_agent_run_complete *run,
                              struct call_sum *sum)
{
    bool has_list = read_list(unclaimed, run->base.extra);
    uint64_t span = hash_of(run->base.span_id, 0);
    int64_t start_ns = start_of(&run->base, run->duration_ms);
    struct call *call = NULL;

    if (!has_list || unclaimed->listed->len > 0)
        call = ring_find(&unclaimed->calls, trace_of(&run->base));
    for (int i = 0; call && i < MOST_LOOKED_AT;
         call = ring_find_older(&unclaimed->calls, &call->entry), i++) {
        if (!call->is_waiting)
            continue;
        if (has_list ? g_array_binary_search(unclaimed->listed, &call->span, compare_spans, NULL)
                     : call->parent == span || is_within(call, start_ns, run->base.ts_ns)) {
            call_sum_add(sum, &call->part);
            flip(unclaimed, call);
        }
    }
    if (has_list)
        return ADOPTED_BY_LIST;
    return call || start_ns <= unclaimed->forgotten_ns ? ADOPTED_IN_PART : ADOPTED_BY_TIME;
}

void unclaimed_keep(struct unclaimed *unclaimed)
{
    if (unclaimed->flipped->len > 0)
        g_array_set_size(unclaimed->flipped, 0);
}

void unclaimed_undo(struct unclaimed *unclaimed)
{
    for (guint i = 0; i < unclaimed->flipped->len; i++) {
        struct call *call =
            ring_at(&unclaimed->calls, g_array_index(unclaimed->flipped, uint32_t, i));

        if (call)
            call->is_waiting = !call->is_waiting;
    }
    unclaimed_keep(unclaimed);
}
