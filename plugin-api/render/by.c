#include "render/by.h"

#include "common/suggest.h"

static const char *const names[] = {"hour", "day",  "week",    "month",       "model", "agent",
                                    "run",  "tool", "service", "labels.NAME", NULL};

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error,
                      g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, args));
    va_end(args);
    return false;
}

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
    return refuse(error, "--by: cannot group by \"%s\"; %s", word, advice);
}

static bool add(struct grouping *grouping, struct by by, GError **error)
{
    enum unit unit;

    for (size_t i = 0; i < grouping->count; i++) {
        if (g_str_equal(grouping->by[i].name, by.name))
            return refuse(error, "--by: %s is given twice", by.name);
    }
    if (by.dimension <= BY_MONTH && grouping_unit(grouping, &unit))
        return refuse(error, "--by: choose one of %s and %s", unit_name(unit), by.name);
    if (grouping->count == MOST_DIMENSIONS)
        return refuse(error, "--by: at most %d names can be combined", MOST_DIMENSIONS);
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
