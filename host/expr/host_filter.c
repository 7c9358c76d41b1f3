#include "expr/host_filter.h"

#include "expr/internal.h"
#include "expr/tree.h"

struct sb_filter {
    struct filter *tree;
    struct scratch *scratch;
    GPtrArray *fields;
};

static void list_field(const sb_field *path, GPtrArray *fields)
{
    if (path)
        g_ptr_array_add(fields,
                        g_strconcat(path->form == PATH_UNKNOWN ? "extra." : "", path->name, NULL));
}

static void list_fields(const struct filter *node, GPtrArray *fields)
{
    list_field(node->left.path, fields);
    list_field(node->right.path, fields);
    for (guint i = 0; node->children && i < node->children->len; i++)
        list_fields(node->children->pdata[i], fields);
}

static sb_filter *api_filter_new(const char *text, char *problem, size_t size)
{
    g_autoptr(GError) error = NULL;
    struct filter *tree = filter_compile(text, NULL, &error);

    if (!tree) {
        g_strlcpy(problem, error->message, size);
        return NULL;
    }
    sb_filter filter = {tree, scratch_new(), g_ptr_array_new_with_free_func(g_free)};
    list_fields(tree, filter.fields);
    return g_memdup2(&filter, sizeof filter);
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
    filter_free(filter->tree);
    scratch_free(filter->scratch);
    g_ptr_array_unref(filter->fields);
    g_free(filter);
}

void host_offer_filters(sb_host *host)
{
    host->filter_new = api_filter_new;
    host->filter_field = api_filter_field;
    host->filter_matches = api_filter_matches;
    host->filter_free = api_filter_free;
}
