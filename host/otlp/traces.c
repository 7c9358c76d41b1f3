#include "otlp/traces.h"

#include "base/hash.h"
#include "common/clock.h"
#include "common/json_writer.h"
#include "otlp/text.h"

#include <signalbus/text.h>

/* These also end a walk round spans that name each other as parents. */
enum {
    DEEPEST_NEST = 8,
    DEEPEST_RUN = 128
};

struct settling {
    struct tree *tree;
    struct otlp_request *request;
};

/* The node's step, if this request has it. */
static struct step *step_of(const struct settling *settling, const struct node *node)
{
    const struct otlp_request *request = settling->request;
    struct step *step = node->step < request->step_count ? &request->steps[node->step] : NULL;

    return step && step->node == node->entry.serial ? step : NULL;
}

static void drop(struct step *step)
{
    step->is_dropped = step->is_repeated = true;
}

static void add_step(const struct settling *settling, uint32_t index, uint32_t now_s)
{
    struct step *step = &settling->request->steps[index];
    struct node *node = tree_add(settling->tree, step, now_s);
    const struct step *twin = step_of(settling, node);

    if (twin && twin != step) {
        drop(step);
        step->node = 0;
    } else {
        node->step = index;
    }
}

static int richness(const struct step *step, const struct node *node)
{
    /* Its counts may be the sum of several calls, of which the others stand by themselves. */
    if (node->flags & NODE_MANY_INNER)
        return 0;
    return 1 + 8 * (int)step->model.grade + 4 * (step->model.picousd > 0) +
           2 * (step->model.usage.reasoning_tokens > 0) + step_knows_run(step);
}

/* Lists the nested spans of a model call from the outermost in, and returns their number. */
static size_t list_nest(const struct tree *tree, struct node *node, struct node **nest)
{
    size_t count = 0;

    for (int depth = 1; depth < DEEPEST_NEST; depth++) {
        struct node *parent = tree_at(tree, node->parent);

        if (!parent || parent->inner != node->entry.serial)
            break;
        node = parent;
    }
    for (; node && count < DEEPEST_NEST; node = tree_at(tree, node->inner))
        nest[count++] = node;
    return count;
}

/* Drops all of a nest's steps but the richest, and returns that one's node. */
static struct node *keep_richest(const struct settling *settling, struct node **nest, size_t count)
{
    struct node *best = NULL;
    struct step *kept = NULL;

    for (size_t i = count; i-- > 0;) {
        struct step *step = step_of(settling, nest[i]);

        if (!step || step == kept || step->is_dropped || step->role != ROLE_MODEL)
            continue;
        if (kept && richness(step, nest[i]) <= richness(kept, best)) {
            drop(step);
            continue;
        }
        if (kept)
            drop(kept);
        kept = step;
        best = nest[i];
    }
    return best;
}

/* Gives a call's nested spans one id: the one that any of them had before. */
static void count_once(const struct settling *settling, struct node *node)
{
    struct node *nest[DEEPEST_NEST];
    size_t count = list_nest(settling->tree, node, nest);
    struct node *best = keep_richest(settling, nest, count);
    uint64_t known = 0;

    if (!best)
        return;
    for (size_t i = 0; i < count; i++)
        known = nest[i]->call_id ? nest[i]->call_id : known;

    struct step *step = step_of(settling, best);
    uint8_t leads = step->is_log ? NODE_LED_BY_LOG : NODE_LED_BY_SPAN;
    if (!known)
        best->flags |= leads;
    step->is_repeated = !(best->flags & leads);
    if (!best->call_id)
        best->call_id = known ? known : nest[count - 1]->entry.key;
    step->id = best->call_id;
    for (size_t i = 0; i < count; i++)
        nest[i]->call_id = nest[i]->call_id ? nest[i]->call_id : step->id;
}

static void join_run(struct step *step, sb_str id, uint64_t key, sb_str agent)
{
    step->run_id = id;
    step->run_key = key;
    if (agent.len > 0)
        step->agent_name = agent;
}

/* Looks upwards for the nearest run, or for a span that names its run. */
static bool find_run(const struct settling *settling, struct step *step, const struct node *node)
{
    GStringChunk *text = settling->request->text;

    for (int depth = 0; depth < DEEPEST_RUN && (node = tree_at(settling->tree, node->parent));
         depth++) {
        const struct step *above = step_of(settling, node);

        if (above && step_knows_run(above)) {
            join_run(step, above->run_id, above->run_key, above->agent_name);
            return true;
        }
        if (node->role == ROLE_RUN) {
            join_run(step, text_keep(text, node->run->id), node->entry.key,
                     text_keep(text, node->run->agent));
            return true;
        }
    }
    return false;
}

static void attribute_call(const struct settling *settling, struct step *step, struct node *node)
{
    /* An id of its own is final. Otherwise the run's span may still supply the name. */
    if (step->run_id.len > 0 || find_run(settling, step, node) || step_knows_run(step))
        return;
    step->is_provisional = step->is_log || step_has_parent(step);
    if (step->is_provisional)
        node->flags |= NODE_PROVISIONAL;
}

static void list_span(struct json_writer *list, const struct node *node)
{
    char digits[2 * sizeof node->span_id];

    json_put_text(list, NULL, text_from_id(digits, node->span_id, sizeof node->span_id));
}

/* Visits the spans under a run, but not those under the runs inside it. */
static void survey_run(const struct tree *tree, const struct node *run, struct step *step,
                       struct json_writer *adopted)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(uint32_t));

    g_array_append_val(waiting, run->first_child);
    for (guint i = 0; i < waiting->len; i++) {
        for (const struct node *node = tree_at(tree, g_array_index(waiting, uint32_t, i)); node;
             node = tree_at(tree, node->next_sibling)) {
            if (node->role == ROLE_RUN)
                continue;
            step->run.turns += (node->flags & (NODE_LED_BY_SPAN | NODE_LED_BY_LOG)) != 0;
            if (node->flags & NODE_PROVISIONAL)
                list_span(adopted, node);
            if (node->first_child)
                g_array_append_val(waiting, node->first_child);
        }
    }
}

static void adopt_calls(const struct settling *settling, struct step *step, const struct node *run)
{
    /* No list is better than one with gaps: readers then go by time. */
    if (step->start_ns / NS_PER_SECOND < settling->tree->forgotten_s)
        return;
    g_autoptr(GString) extra = g_string_new(NULL);
    struct json_writer json = {extra};

    /* A span that never came, perhaps because a relay filters, was somewhere under the root. */
    if (!step_has_parent(step))
        tree_gather_awaited(settling->tree, step);
    json_begin_object(&json, NULL);
    json_begin_array(&json, OTLP_ADOPTED);
    survey_run(settling->tree, run, step, &json);
    json_end_array(&json);
    json_end_object(&json);
    step->run.extra = text_keep(settling->request->text, sb_text_view(extra));
}

static void settle_calls(const struct settling *settling)
{
    for (uint32_t i = 0; i < settling->request->step_count; i++) {
        struct step *step = &settling->request->steps[i];
        struct node *node = tree_at(settling->tree, step->node);

        if (!node || step->role == ROLE_NONE || step->role == ROLE_RUN)
            continue;
        if (step->role == ROLE_MODEL && node->role == ROLE_MODEL)
            count_once(settling, node);
        if (!step->is_dropped)
            attribute_call(settling, step, node);
    }
}

void traces_settle(struct tree *tree, struct otlp_request *request)
{
    struct settling settling = {tree, request};
    uint32_t now_s = (uint32_t)(clock_wall_ns() / NS_PER_SECOND);
    struct step *steps = request->steps;

    for (uint32_t i = 0; i < request->step_count; i++)
        __builtin_prefetch(ring_bucket(&tree->nodes, steps[i].key), 1);
    for (uint32_t i = 0; i < request->step_count; i++)
        __builtin_prefetch(tree_at(tree, *ring_bucket(&tree->nodes, steps[i].key)));
    for (uint32_t i = 0; i < request->step_count; i++) {
        if (steps[i].in_trace)
            add_step(&settling, i, now_s);
    }
    for (uint32_t i = 0; i < request->step_count; i++)
        tree_link(tree, &steps[i]);
    settle_calls(&settling);
    for (uint32_t i = 0; i < request->step_count; i++) {
        const struct node *node = steps[i].role == ROLE_RUN ? tree_at(tree, steps[i].node) : NULL;

        if (node && node->role == ROLE_RUN)
            adopt_calls(&settling, &steps[i], node);
    }
}

/* False if the event did not come from a span. */
static bool read_ids(const sb_event *event, struct step *step)
{
    struct ids *ids = &step->ids;

    return text_to_id(event->id, &step->id, sizeof step->id) &&
           text_to_id(event->trace_id, ids->trace, sizeof ids->trace) &&
           text_to_id(event->span_id, ids->span, sizeof ids->span) &&
           (!event->parent_span_id.ptr ||
            text_to_id(event->parent_span_id, ids->parent, sizeof ids->parent));
}

void traces_recall(struct tree *tree, const struct event *event)
{
    const sb_event *base = &event->base;
    bool is_tool = base->kind == SB_KIND_TOOL_CALL_COMPLETE;
    struct origin origin = {.seed = hash_64(base->service.ptr, base->service.len, 0)};
    struct step step = {
        .origin = &origin,
        .end_ns = base->ts_ns,
        .role = is_tool ? ROLE_TOOL : ROLE_MODEL,
        .failed = base->kind == SB_KIND_MODEL_CALL_FAILED,
    };

    if (!read_ids(base, &step))
        return;
    step.key = step_key(&step, step.ids.span);
    struct node *node = tree_add(tree, &step, (uint32_t)(clock_wall_ns() / NS_PER_SECOND));
    if (node->role == ROLE_MODEL) {
        node->call_id = step.id;
        node->flags |= NODE_LED_BY_SPAN;
    }
    /* The spans between a provisional call and its run made no events, so they are lost. */
    if (sb_str_equal(is_tool ? event->tool.agent_id : event->call.agent_id, base->trace_id))
        tree->forgotten_s = MAX(tree->forgotten_s, node->end_s);
    tree_link(tree, &step);
}
