#include "input/loose.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/ring.h"
#include "otlp/otlp.h"

enum {
    LOOSE_CALLS = 1 << 16,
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
    struct tally tally;
    bool is_waiting;
};

struct loose {
    struct ring calls;
    int64_t forgotten_ns; /* The latest end of a call that was forgotten while it waited. */
    GArray *flipped;      /* The serials of the calls whose is_waiting changed, for undoing. */
    GArray *listed;       /* The spans that the current run lists, sorted. */
    struct json_parser *parser;
};

static void forget(void *entry, void *data)
{
    const struct call *call = entry;
    struct loose *loose = data;

    if (call->is_waiting)
        loose->forgotten_ns = MAX(loose->forgotten_ns, call->end_ns);
}

struct loose *loose_new(void)
{
    struct loose *loose = g_new(struct loose, 1);

    *loose = (struct loose){
        .forgotten_ns = INT64_MIN,
        .flipped = g_array_new(false, false, sizeof(uint32_t)),
        .listed = g_array_new(false, false, sizeof(uint64_t)),
        .parser = json_parser_new(),
    };
    ring_init(&loose->calls, LOOSE_CALLS, sizeof(struct call), forget, loose);
    return loose;
}

void loose_free(struct loose *loose)
{
    ring_clear(&loose->calls);
    g_array_unref(loose->flipped);
    g_array_unref(loose->listed);
    json_parser_free(loose->parser);
    g_free(loose);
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

static void flip(struct loose *loose, struct call *call)
{
    call->is_waiting = !call->is_waiting;
    g_array_append_val(loose->flipped, call->entry.serial);
}

void loose_add(struct loose *loose, const struct event *event)
{
    const sb_event *base = &event->base;
    bool failed = base->kind == SB_KIND_MODEL_CALL_FAILED;
    struct call *call = ring_add(&loose->calls, trace_of(base));

    call->span = hash_of(base->span_id, 0);
    call->parent = hash_of(base->parent_span_id, 0);
    call->start_ns =
        start_of(base, failed ? event->model_failed.duration_ms : event->call.duration_ms);
    call->end_ns = base->ts_ns;
    call->tally = tally_of(event);
    flip(loose, call);
}

static int compare_spans(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

/* False if the run has no list. */
static bool read_list(struct loose *loose, sb_str extra)
{
    const char *cause;
    const struct json *root = extra.ptr ? json_parse(loose->parser, extra, &cause) : NULL;
    const struct json *list = json_member(loose->parser, root, OTLP_ADOPTED);

    g_array_set_size(loose->listed, 0);
    if (!list || list->kind != JSON_ARRAY)
        return false;
    JSON_FOR_EACH_ITEM (item, list) {
        uint64_t span = hash_of(json_text(loose->parser, item), 0);

        g_array_append_val(loose->listed, span);
    }
    g_array_sort(loose->listed, compare_spans);
    return true;
}

static bool is_within(const struct call *call, int64_t start_ns, int64_t end_ns)
{
    return call->start_ns >= start_ns - CLOCK_SLACK_NS && call->end_ns - CLOCK_SLACK_NS <= end_ns;
}

enum adoption loose_adopt(struct loose *loose, const sb_agent_run_complete *run, struct tally *sum)
{
    bool has_list = read_list(loose, run->base.extra);
    uint64_t span = hash_of(run->base.span_id, 0);
    int64_t start_ns = start_of(&run->base, run->duration_ms);
    struct call *call = NULL;

    if (!has_list || loose->listed->len > 0)
        call = ring_find(&loose->calls, trace_of(&run->base));
    for (int i = 0; call && i < MOST_LOOKED_AT;
         call = ring_find_older(&loose->calls, &call->entry), i++) {
        if (!call->is_waiting)
            continue;
        if (has_list ? g_array_binary_search(loose->listed, &call->span, compare_spans, NULL)
                     : call->parent == span || is_within(call, start_ns, run->base.ts_ns)) {
            tally_add(sum, &call->tally);
            flip(loose, call);
        }
    }
    if (has_list)
        return ADOPTED_BY_LIST;
    return call || start_ns <= loose->forgotten_ns ? ADOPTED_IN_PART : ADOPTED_BY_TIME;
}

void loose_keep(struct loose *loose)
{
    if (loose->flipped->len > 0)
        g_array_set_size(loose->flipped, 0);
}

void loose_undo(struct loose *loose)
{
    for (guint i = 0; i < loose->flipped->len; i++) {
        struct call *call = ring_at(&loose->calls, g_array_index(loose->flipped, uint32_t, i));

        if (call)
            call->is_waiting = !call->is_waiting;
    }
    loose_keep(loose);
}
