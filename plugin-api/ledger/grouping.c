#include "ledger/grouping.h"

#define GROUPING_ERROR g_quark_from_static_string("grouping")

const char *const dimension_names[] = {"hour",        "day",         "week", "month",   "model",
                                       "agent",       "run",         "tool", "service", "provider",
                                       "cost_source", "labels.NAME", NULL};

bool dimension_parse(const char *name, struct by *by)
{
    if (g_regex_match_simple("^labels?[.:=].", name, G_REGEX_CASELESS, 0)) {
        g_autofree char *label = g_strconcat(LABEL_PREFIX, strpbrk(name, ".:=") + 1, NULL);

        *by = (struct by){BY_LABEL, g_intern_string(label)};
        return true;
    }
    for (enum dimension dimension = 0; dimension < BY_LABEL; dimension++) {
        *by = (struct by){dimension, dimension_names[dimension]};
        if (g_ascii_strcasecmp(name, by->name) == 0)
            return true;
    }
    return false;
}

bool grouping_add(struct grouping *grouping, struct by by, GError **error)
{
    enum unit unit;

    for (size_t i = 0; i < grouping->count; i++) {
        if (g_str_equal(grouping->by[i].name, by.name)) {
            g_set_error(error, GROUPING_ERROR, 0, "%s is given twice", by.name);
            return false;
        }
    }
    if (by.dimension <= BY_MONTH && grouping_unit(grouping, &unit)) {
        g_set_error(error, GROUPING_ERROR, 0, "choose one of %s and %s", unit_name(unit), by.name);
        return false;
    }
    if (grouping->count == MOST_DIMENSIONS) {
        g_set_error(error, GROUPING_ERROR, 0, "at most %d names can be combined", MOST_DIMENSIONS);
        return false;
    }
    grouping->by[grouping->count++] = by;
    return true;
}

struct grouping grouping_of(const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    struct grouping grouping = {0};
    struct by by;

    for (char **name = names; *name && dimension_parse(*name, &by); name++)
        grouping_add(&grouping, by, NULL);
    return grouping;
}

bool grouping_has(const struct grouping *grouping, enum dimension dimension)
{
    for (size_t i = 0; i < grouping->count; i++) {
        if (grouping->by[i].dimension == dimension)
            return true;
    }
    return false;
}

bool grouping_is_of_calls(const struct grouping *grouping)
{
    return grouping_has(grouping, BY_MODEL) || grouping_has(grouping, BY_PROVIDER) ||
           grouping_has(grouping, BY_COST_SOURCE) || grouping_has(grouping, BY_COST_NOTE);
}

bool grouping_unit(const struct grouping *grouping, enum unit *unit)
{
    for (enum dimension dimension = BY_HOUR; dimension <= BY_MONTH; dimension++) {
        if (grouping_has(grouping, dimension)) {
            *unit = (enum unit)dimension;
            return true;
        }
    }
    return false;
}
