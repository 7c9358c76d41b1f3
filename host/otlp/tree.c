#include "otlp/tree.h"

#include "common/clock.h"

enum {
    TREE_NODES = 1 << 18
};

static const uint8_t whole_trace[8];

static void forget(void *entry, void *data)
{
    struct node *node = entry;
    struct tree *tree = data;

    tree->forgotten_s = MAX(tree->forgotten_s, node->end_s);
    if (node->role == ROLE_RUN)
        g_free(node->run);
}

void tree_init(struct tree *tree)
{
    tree->forgotten_s = 0;
    ring_init(&tree->nodes, TREE_NODES, sizeof(struct node), forget, tree);
}

void tree_clear(struct tree *tree)
{
    ring_clear(&tree->nodes);
}

/* The node of a span that may not have arrived. A new one joins its trace's list. */
static struct node *await(struct tree *tree, const struct step *step, const uint8_t span[8],
                          uint32_t end_s)
{
    uint64_t key = step_key(step, span);
    struct node *node = ring_find(&tree->nodes, key);

    if (node)
        return node;
    uint64_t trace_key = step_key(step, whole_trace);
    struct node *trace = ring_find(&tree->nodes, trace_key);
    if (!trace)
        trace = ring_add(&tree->nodes, trace_key);
    node = ring_add(&tree->nodes, key);
    node->next_awaited = trace->next_awaited;
    trace->next_awaited = node->entry.serial;
    node->end_s = trace->end_s = end_s;
    return node;
}

static struct run_name *name_run(const struct step *step)
{
    sb_str id = step->run_id;
    sb_str agent = step->agent_name;
    struct run_name *run = g_malloc(sizeof *run + id.len + agent.len);

    *run = (struct run_name){{run->text, id.len}, {run->text + id.len, agent.len}};
    if (id.len > 0)
        memcpy(run->text, id.ptr, id.len);
    if (agent.len > 0)
        memcpy(run->text + id.len, agent.ptr, agent.len);
    return run;
}

static void describe(struct node *node, const struct step *step)
{
    memcpy(node->span_id, step->ids.span, sizeof node->span_id);
    node->role = (uint8_t)step->role;
    node->flags |=
        (step->failed ? NODE_FAILED : 0) | (step->quirks & QUIRK_EMBEDDING ? NODE_EMBEDDING : 0);
    if (step->role == ROLE_RUN)
        node->run = name_run(step);
}

/* A model span directly under another, with the same outcome, is the same call. */
static void pair(struct node *outer, const struct node *inner)
{
    if (outer->role != ROLE_MODEL || inner->role != ROLE_MODEL ||
        (outer->flags ^ inner->flags) & (NODE_FAILED | NODE_EMBEDDING))
        return;
    if (!outer->inner)
        outer->inner = inner->entry.serial;
    else if (outer->inner != inner->entry.serial)
        outer->flags |= NODE_MANY_INNER;
}

struct node *tree_add(struct tree *tree, struct step *step, uint32_t now_s)
{
    /* One clock that runs ahead must not make every trace seem forgotten. */
    uint32_t end_s = (uint32_t)MIN(step->end_ns / NS_PER_SECOND, now_s) + 1;
    struct node *node = step->is_log ? await(tree, step, step->ids.span, end_s)
                                     : ring_find(&tree->nodes, step->key);

    if (!node)
        node = ring_add(&tree->nodes, step->key);
    step->node = node->entry.serial;
    node->end_s = end_s;
    if (!step->is_log)
        node->flags |= NODE_ARRIVED;
    if (node->role != ROLE_NONE || step->role == ROLE_NONE)
        return node;

    describe(node, step);
    if (node->role == ROLE_MODEL) {
        for (const struct node *child = tree_at(tree, node->first_child); child;
             child = tree_at(tree, child->next_sibling))
            pair(node, child);
    }
    return node;
}

static void hang(struct node *node, struct node *parent)
{
    node->parent = parent->entry.serial;
    if (node->flags & NODE_LINKED)
        return;
    node->flags |= NODE_LINKED;
    node->next_sibling = parent->first_child;
    parent->first_child = node->entry.serial;
}

void tree_link(struct tree *tree, const struct step *step)
{
    struct node *node = step_has_parent(step) ? tree_at(tree, step->node) : NULL;
    struct node *parent = node ? await(tree, step, step->ids.parent, node->end_s) : NULL;

    if (parent == node)
        return;
    hang(node, parent);
    pair(parent, node);
}

void tree_gather_awaited(struct tree *tree, const struct step *step)
{
    struct node *root = tree_at(tree, step->node);
    struct node *trace = ring_find(&tree->nodes, step_key(step, whole_trace));

    if (!root || !trace)
        return;
    for (struct node *node = tree_at(tree, trace->next_awaited); node;
         node = tree_at(tree, node->next_awaited)) {
        if (!(node->flags & NODE_ARRIVED))
            hang(node, root);
    }
    trace->next_awaited = 0;
}
