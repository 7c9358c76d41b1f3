#include "event/types.h"

#include "base/error.h"
#include "base/suggest.h"
#include "event/event.h"

#define CUSTOM_PREFIX "custom:"

enum {
    SLIP_EDITS = 3
};

const char *const event_known_types[] = {
    SB_MODEL_CALL_STARTED,
    SB_MODEL_CALL_COMPLETE,
    SB_MODEL_CALL_FAILED,
    SB_TOOL_CALL_STARTED,
    SB_TOOL_CALL_COMPLETE,
    SB_AGENT_RUN_COMPLETE,
    "PluginFailed",
    "PluginRecovered",
    "BudgetWarning",
    "BudgetExceeded",
    NULL,
};

char *event_type_parse(const char *name, GError **error)
{
    uint32_t kind = event_kind_of(sb_str_of(name));
    g_auto(GStrv) words = g_strsplit_set(name, "_-.", -1);
    g_autofree char *joined = g_strjoinv("", words);
    size_t edits;
    const char *nearest = suggest_nearest(joined, event_known_types, &edits);

    if (kind != SB_KIND_CUSTOM)
        return g_strdup(event_kind_name(kind));
    if (g_str_has_prefix(name, CUSTOM_PREFIX))
        return g_strdup(name + strlen(CUSTOM_PREFIX));
    if (edits > SLIP_EDITS || strcmp(name, nearest) == 0)
        return g_strdup(name);
    error_set(error,
              "unknown event type \"%s\"; did you mean \"%s\"? For a type of your own, "
              "write " CUSTOM_PREFIX "%s",
              name, nearest, name);
    return NULL;
}

char **event_types_parse(const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, ",;| \t\"'[]", -1);
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);

    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        g_autofree char *type = event_type_parse(*name, error);
        if (!type)
            return NULL;
        if (!g_ptr_array_find_with_equal_func(types, type, g_str_equal, NULL))
            g_ptr_array_add(types, g_steal_pointer(&type));
    }
    if (types->len == 0) {
        error_set(error, "expected a list of event types, such as " SB_MODEL_CALL_COMPLETE);
        return NULL;
    }
    g_ptr_array_add(types, NULL);
    return (char **)g_ptr_array_steal(types, NULL);
}

const char *const *event_type_own_fields(const char *type)
{
    static const char *const plugin[] = {"plugin", "error", "backlog", "message", NULL};
    static const char *const budget[] = {
        "budget",    "by",        "key",       "period",         "period_start", "period_end",
        "limit_usd", "spent_usd", "threshold", "unpriced_calls", "message",      NULL,
    };

    if (!g_strv_contains(event_known_types, type))
        return NULL;
    return g_str_has_prefix(type, "Plugin")   ? plugin
           : g_str_has_prefix(type, "Budget") ? budget
                                              : NULL;
}
