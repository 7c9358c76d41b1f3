#include "expr/host_filter.h"

#include "expr/internal.h"
#include "expr/tree.h"

struct sb_filter {
    struct filter *tree;
    struct scratch *scratch;
    GPtrArray *fields;
    GPtrArray *terms; /* The tree owns them, and this their `filter`. */
};

static void list_field(const sb_field *path, GPtrArray *fields)
{
    if (path)
        g_ptr_array_add(fields,
                        g_strconcat(path->form == PATH_UNKNOWN ? "extra." : "", path->name, NULL));
}

/* Takes the arguments of terms out of the tree, as filters of their own. */
static sb_filter *wrap(struct filter *tree);

static void list_parts(struct filter *node, sb_filter *filter)
{
    list_field(node->left.path, filter->fields);
    list_field(node->right.path, filter->fields);
    if (node->term)
        g_ptr_array_add(filter->terms, node->term);
    if (node->term && node->argument)
        node->term->filter = wrap(g_steal_pointer(&node->argument));
    for (guint i = 0; node->children && i < node->children->len; i++)
        list_parts(node->children->pdata[i], filter);
}

static sb_filter *wrap(struct filter *tree)
{
    sb_filter filter = {tree, scratch_new(), g_ptr_array_new_with_free_func(g_free),
                        g_ptr_array_new()};

    list_parts(tree, &filter);
    return g_memdup2(&filter, sizeof filter);
}

sb_filter *host_filter_new(const char *text, const char *const *types, const sb_function *functions,
                           char *problem, size_t size)
{
    g_autoptr(GError) error = NULL;
    struct filter *tree = filter_compile_terms(text, types, functions, &error);

    if (tree)
        return wrap(tree);
    g_strlcpy(problem, error->message, size);
    return NULL;
}

static sb_filter *api_filter_new(const sb_host *host, const char *text,
                                 const sb_function *functions, char *problem, size_t size)
{
    return host_filter_new(text, NULL, functions, problem, size);
}

static sb_term *api_filter_term(const sb_filter *filter, size_t index)
{
    return index < filter->terms->len ? filter->terms->pdata[index] : NULL;
}

static const char *api_filter_field(const sb_filter *filter, size_t index)
{
    return index < filter->fields->len ? filter->fields->pdata[index] : NULL;
}

static int32_t api_filter_matches(sb_filter *filter, const sb_event *event)
{
    scratch_reset(filter->scratch);
    return filter_matches(filter->tree, event, filter->scratch);
}

static void api_filter_free(sb_filter *filter)
{
    if (!filter)
        return;
    for (guint i = 0; i < filter->terms->len; i++)
        api_filter_free(api_filter_term(filter, i)->filter);
    g_ptr_array_unref(filter->terms);
    filter_free(filter->tree);
    scratch_free(filter->scratch);
    g_ptr_array_unref(filter->fields);
    g_free(filter);
}

void host_offer_filters(sb_host *host)
{
    host->filter_new = api_filter_new;
    host->filter_field = api_filter_field;
    host->filter_term = api_filter_term;
    host->filter_matches = api_filter_matches;
    host->filter_free = api_filter_free;
}
