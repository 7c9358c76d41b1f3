/* Compiled transforms. Shared by the files of this folder only. */
#ifndef HOST_TRANSFORM_COMPILED_H
#define HOST_TRANSFORM_COMPILED_H

#include "expr/filter.h"
#include "expr/template.h"
#include "transform/digest.h"
#include "transform/mask.h"
#include "transform/table.h"
#include "transform/target.h"
#include "transform/transforms.h"

#include <stdatomic.h>

enum action {
    ACTION_REMOVE,
    ACTION_HASH,
    ACTION_MASK,
    ACTION_SET, /* A lookup too. */
};

/* One action on one field. */
struct edit {
    enum action action;
    struct target target;
    struct mask *mask;          /* Counted, since the edits of one line share it. */
    sb_template *value;         /* What is set, or with a table its key. */
    struct lookup_table *table; /* Only for a lookup. */
    bool may_add_member;        /* A `set` may make its field among the unknown ones. */
};

struct transform_totals {
    _Atomic uint64_t changed;
    _Atomic uint64_t dropped;
};

struct transform {
    char *name;
    char **types;   /* Those of `on`, or NULL for all. */
    uint32_t kinds; /* A bit for the kind of each. */
    struct filter *when;
    bool drops;
    GArray *edits;                   /* In the order of their lines. */
    struct transform_totals *totals; /* Counted, since it outlasts a reload. */
};

struct transforms {
    GArray *list;
    bool may_change_service;
    bool may_set_provider;
    char *secret_folder; /* Set while a secret is needed and has yet to be read. */
    struct digest_key key;
};

struct transform_counts {
    struct transforms *transforms;
    struct transform_count {
        uint64_t changed;
        uint64_t dropped;
    } of[];
};

static inline struct transform *transforms_at(const struct transforms *transforms, size_t index)
{
    return &g_array_index(transforms->list, struct transform, index);
}

static inline bool edit_sets_provider(const struct edit *edit)
{
    return edit->action == ACTION_SET && target_is(&edit->target, "provider");
}

/* read.c: fills in a zeroed transform. Clear it in any case. */
bool transform_read(struct transform *transform, const struct section *section, GError **error);
void transform_clear(void *transform);

#endif
