/* The latest spans of all traces, each linked to its parent and children. It
 * has a fixed size, and any link may lead to a node that is gone. */
#ifndef HOST_OTLP_TREE_H
#define HOST_OTLP_TREE_H

#include "base/ring.h"
#include "otlp/step.h"

/* Bits of node.flags. */
enum {
    NODE_ARRIVED = 1 << 0, /* Without it, we know the span only from another's mention. */
    NODE_LINKED = 1 << 1,  /* It is in a parent's list of children. */
    NODE_FAILED = 1 << 2,
    NODE_EMBEDDING = 1 << 3,
    NODE_MANY_INNER = 1 << 4,  /* More than one child could be the same call as it. */
    NODE_LED_BY_SPAN = 1 << 5, /* Its span was the first to tell of its call, */
    NODE_LED_BY_LOG = 1 << 6,  /* or its log record was. */
    NODE_PROVISIONAL = 1 << 7, /* Its call went out before its run was known. */
};

/* What a call that arrives after its run needs to know. */
struct run_name {
    sb_str id;
    sb_str agent;
    char text[];
};

/* A span, or the head of a trace's list of awaited spans. Links are serial numbers. */
struct node {
    struct ring_entry entry;
    uint8_t span_id[8];
    union {
        uint64_t call_id;     /* ROLE_MODEL: the id of its events, once chosen. */
        struct run_name *run; /* ROLE_RUN */
    };
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t next_awaited;
    uint32_t inner; /* The child that is the same model call. */
    uint32_t step;  /* Its index in the latest request that had it. */
    uint32_t end_s;
    uint8_t role;
    uint8_t flags;
};

struct tree {
    struct ring nodes;
    uint32_t forgotten_s; /* No span that ended later than this has been forgotten. */
};

void tree_init(struct tree *tree);
void tree_clear(struct tree *tree);

static inline struct node *tree_at(const struct tree *tree, uint32_t serial)
{
    return ring_at(&tree->nodes, serial);
}

/* Finds or adds the node of a step that is in a trace, and sets step.node. */
struct node *tree_add(struct tree *tree, struct step *step, uint32_t now_s);

/* Hangs the step's node under its parent, for which a node is made if need be. */
void tree_link(struct tree *tree, const struct step *step);

/* Hangs every span that its trace still waits for under the step's node. */
void tree_gather_awaited(struct tree *tree, const struct step *step);

#endif
