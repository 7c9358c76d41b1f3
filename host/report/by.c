#include "report/by.h"

#include "base/error.h"
#include "base/suggest.h"

static const char *const names[] = {"hour", "day",  "week",    "month",       "model", "agent",
                                    "run",  "tool", "service", "labels.NAME", NULL};

const char *unit_name(enum unit unit)
{
    return names[unit];
}

static bool parse_name(const char *word, struct by *by, GError **error)
{
    if (g_regex_match_simple("^labels?[.:=].", word, G_REGEX_CASELESS, 0)) {
        g_autofree char *name = g_strconcat(LABEL_PREFIX, strpbrk(word, ".:=") + 1, NULL);

        *by = (struct by){BY_LABEL, g_intern_string(name)};
        return true;
    }
    for (enum dimension dimension = 0; dimension < BY_LABEL; dimension++) {
        *by = (struct by){dimension, names[dimension]};
        if (g_ascii_strcasecmp(word, by->name) == 0)
            return true;
    }
    g_autofree char *advice = suggest_advice(word, names);
    return error_set(error, "--by: cannot group by \"%s\"; %s", word, advice);
}

static bool add(struct grouping *grouping, struct by by, GError **error)
{
    enum unit unit;

    for (size_t i = 0; i < grouping->count; i++) {
        if (g_str_equal(grouping->by[i].name, by.name))
            return error_set(error, "--by: %s is given twice", by.name);
    }
    if (by.dimension <= BY_MONTH && grouping_unit(grouping, &unit))
        return error_set(error, "--by: choose one of %s and %s", unit_name(unit), by.name);
    if (grouping->count == MOST_DIMENSIONS)
        return error_set(error, "--by: at most %d names can be combined", MOST_DIMENSIONS);
    grouping->by[grouping->count++] = by;
    return true;
}

bool grouping_parse(struct grouping *grouping, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    struct by by;

    for (char **word = words; *word; word++) {
        if (!parse_name(g_strstrip(*word), &by, error) || !add(grouping, by, error))
            return false;
    }
    return true;
}

struct grouping grouping_of(const char *list)
{
    struct grouping grouping = {0};

    grouping_parse(&grouping, list, NULL);
    return grouping;
}
