#include "render/by.h"

#include "common/suggest.h"

enum {
    MOST_SLIPS = 2 /* In a misspelt name. */
};

char *by_advice(const char *word, const char *const *names)
{
    g_autofree char *stem = g_strndup(word, strcspn(word, "_."));
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    size_t slips;

    suggest_nearest(word, names, &slips);
    if (slips <= MOST_SLIPS || g_strv_contains(names, stem) || strchr(word, '.') || !*word)
        return suggest_advice(word, names);
    return g_strdup_printf("for a label, write " LABEL_PREFIX "%s. Valid: %s", word, all);
}

bool grouping_parse(struct grouping *grouping, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    struct by by;

    for (char **word = words; *word; word++) {
        if (!dimension_parse(g_strstrip(*word), &by)) {
            g_autofree char *advice = by_advice(*word, dimension_names);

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
