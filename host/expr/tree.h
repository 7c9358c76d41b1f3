/* A compiled filter. Shared by the filter's own files only. */
#ifndef HOST_EXPR_TREE_H
#define HOST_EXPR_TREE_H

#include "expr/filter.h"

#include <stdatomic.h>

/* How two values stand. A comparison holds if its mask has their bit. */
enum order {
    LESS = 1,
    SAME = 2,
    GREATER = 4,
    APART = 8 /* Of different kinds. */
};

enum node_kind {
    NODE_ANY,
    NODE_ALL,
    NODE_NOT,
    NODE_TRUTH,
    NODE_COMPARE,
    NODE_GLOB,
    NODE_TERM, /* Compares `term` with the number in `right`. */
};

/* A field, or a constant whose text it owns. */
struct operand {
    sb_field *path;
    sb_value constant;
};

struct filter {
    enum node_kind kind;
    GPtrArray *children;
    struct operand left;
    struct operand right;
    unsigned mask;
    GPatternSpec *glob;
    sb_term *term;
    struct filter *argument; /* Of the term, if that takes a filter. */
    /* The right side is a bare word, and no event has yet shown whether it is a field. */
    atomic_bool is_word_in_doubt;
};

/* Refuses a comparison that could never hold as meant, and gives each constant
 * the type of the field on the other side. `names` holds the operands as typed. */
bool filter_fit_operands(struct filter *node, char *const names[2], GError **error);

/* A custom type may have any field, so there `labels.env == prod` would compare two fields.
 * Refuses such a word where it is surely text, and otherwise puts it in doubt. */
bool filter_check_words(struct filter *node, char *const names[2], const char *const *types,
                        GError **error);

/* Takes both sides' values in an event, and logs once if a word in doubt seems to be text. */
void filter_settle_word(const struct filter *node, const sb_value *left, const sb_value *right);

#endif
