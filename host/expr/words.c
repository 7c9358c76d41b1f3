/* Finds text that was written without its quotes. */
#include "base/error.h"
#include "base/log.h"
#include "event/declared.h"
#include "event/event.h"
#include "expr/internal.h"
#include "expr/tree.h"

#define NEEDS_QUOTES "text needs quotes: write \"%s\", or extra.%s for a field of your own"

static bool has_known_fields(const char *type)
{
    return event_kind_of(sb_str_of(type)) != SB_KIND_CUSTOM || declared_fields(type);
}

static bool any_has_known_fields(const char *const *types)
{
    for (; *types; types++) {
        if (has_known_fields(*types))
            return true;
    }
    return false;
}

/* A name that compiles only because some type may have any field. */
static bool is_bare_word(const struct operand *operand, const char *name)
{
    if (!operand->path || operand->path->form != PATH_UNKNOWN)
        return false;
    sb_field *known = path_compile(name, NULL, NULL);
    bool is_bare = !known;
    path_free(known);
    return is_bare;
}

bool filter_check_words(struct filter *node, char *const names[2], const char *const *types,
                        GError **error)
{
    const struct operand *sides[] = {&node->left, &node->right};

    if (!types || !node->left.path || !node->right.path)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (is_bare_word(sides[i], names[i]) && path_kind(sides[1 - i]->path) == SB_VALUE_TEXT &&
            any_has_known_fields(types))
            return error_set(error, NEEDS_QUOTES, names[i], names[i]);
    }
    node->is_word_in_doubt = is_bare_word(&node->right, names[1]);
    return true;
}

void filter_settle_word(const struct filter *node, const sb_value *left, const sb_value *right)
{
    bool is_field = right->kind != SB_VALUE_NULL;

    if (!is_field && left->kind != SB_VALUE_TEXT)
        return;
    if (!atomic_exchange(&((struct filter *)node)->is_word_in_doubt, false) || is_field)
        return;
    const char *word = path_name(node->right.path);
    log_line("a filter compares %s with a field %s that the event lacks; " NEEDS_QUOTES,
             path_name(node->left.path), word, word, word);
}
