/* Runs a compiled filter. */
#include "expr/tree.h"

static sb_value value_of(const struct operand *operand, const sb_event *event,
                         struct scratch *scratch)
{
    return operand->path ? path_get(operand->path, event, scratch) : operand->constant;
}

static bool is_numeric(int64_t kind)
{
    return kind == SB_VALUE_INT || kind == SB_VALUE_NUMBER || kind == SB_VALUE_MONEY;
}

#define ORDER_OF(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : SAME)

static enum order compare(const sb_value *a, const sb_value *b)
{
    if (a->kind != b->kind || a->kind == SB_VALUE_NUMBER)
        return is_numeric(a->kind) && is_numeric(b->kind) ? ORDER_OF(a->number, b->number) : APART;
    if (a->kind != SB_VALUE_TEXT && a->kind != SB_VALUE_JSON)
        return ORDER_OF(a->integer, b->integer);
    int difference = memcmp(a->text.ptr, b->text.ptr, MIN(a->text.len, b->text.len));
    return difference ? ORDER_OF(difference, 0) : ORDER_OF(a->text.len, b->text.len);
}

/* GLib needs a NUL, which the text of an event that has just been decoded lacks. */
static bool glob_matches(GPatternSpec *glob, sb_str text)
{
    char room[128];
    g_autofree char *large = text.len < sizeof room ? NULL : g_malloc(text.len + 1);
    char *copy = large ? large : room;

    *(char *)mempcpy(copy, text.ptr, text.len) = '\0';
    return g_pattern_spec_match_string(glob, copy);
}

static bool test_holds(const struct filter *node, const sb_event *event, struct scratch *scratch)
{
    if (node->kind == NODE_TERM)
        return node->mask & compare(&node->term->value, &node->right.constant);
    sb_value left = value_of(&node->left, event, scratch);

    if (node->kind == NODE_TRUTH)
        return left.number != 0 || left.text.len > 0;
    if (node->kind == NODE_GLOB) {
        bool matches = left.text.ptr && glob_matches(node->glob, left.text);

        return node->mask & (matches ? SAME : APART);
    }
    sb_value right = value_of(&node->right, event, scratch);
    if (G_UNLIKELY(node->is_word_in_doubt))
        filter_settle_word(node, &left, &right);
    return node->mask & compare(&left, &right);
}

bool filter_matches(const struct filter *filter, const sb_event *event, struct scratch *scratch)
{
    if (!filter)
        return true;
    if (!filter->children)
        return test_holds(filter, event, scratch);
    bool decisive = filter->kind != NODE_ALL;
    for (guint i = 0; i < filter->children->len; i++) {
        if (filter_matches(filter->children->pdata[i], event, scratch) == decisive)
            return filter->kind == NODE_ANY;
    }
    return filter->kind != NODE_ANY;
}

bool filter_admits(const struct filter *filter, sb_event *event, struct scratch *scratch)
{
    if (event->kind != SB_KIND_AMENDMENT)
        return filter_matches(filter, event, scratch);
    sb_amendment *amendment = (sb_amendment *)event;

    if (amendment->was && !filter_matches(filter, amendment->was, scratch))
        amendment->was = NULL;
    if (amendment->now && !filter_matches(filter, amendment->now, scratch))
        amendment->now = NULL;
    return amendment->was || amendment->now;
}

struct knowledge {
    const sb_host *host;
    const char *(*known)(const sb_host *host, const char *field);
};

/* Turns a field into the constant that it is known to be. */
static bool pin(struct operand *operand, const struct knowledge *knowledge)
{
    if (!operand->path)
        return true;
    const char *text = path_kind(operand->path) == SB_VALUE_TEXT
                           ? knowledge->known(knowledge->host, path_name(operand->path))
                           : NULL;
    *operand = (struct operand){NULL, {SB_VALUE_TEXT, .text = sb_str_of(text)}};
    return text != NULL;
}

static bool is_surely(const struct filter *node, bool result, const struct knowledge *knowledge)
{
    if (!node->children) {
        struct filter pinned = *node;

        return pin(&pinned.left, knowledge) && pin(&pinned.right, knowledge) &&
               test_holds(&pinned, NULL, NULL) == result;
    }
    if (node->kind == NODE_NOT)
        return is_surely(node->children->pdata[0], !result, knowledge);
    bool one_is_enough = result == (node->kind == NODE_ANY);
    for (guint i = 0; i < node->children->len; i++) {
        if (is_surely(node->children->pdata[i], result, knowledge) == one_is_enough)
            return one_is_enough;
    }
    return !one_is_enough;
}

bool filter_rules_out(const struct filter *filter, const sb_host *host,
                      const char *(*known)(const sb_host *host, const char *field))
{
    return filter && is_surely(filter, false, &(struct knowledge){host, known});
}
