#include "render/by.h"

#include "common/suggest.h"

bool grouping_parse(struct grouping *grouping, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    struct by by;

    for (char **word = words; *word; word++) {
        if (!dimension_parse(g_strstrip(*word), &by)) {
            g_autofree char *advice = suggest_advice(*word, dimension_names);

            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--by: cannot group by \"%s\"; %s", *word, advice);
            return false;
        }
        if (!grouping_add(grouping, by, error)) {
            g_prefix_error(error, "--by: ");
            return false;
        }
    }
    return true;
}
