#include "event/types.h"

#include "base/error.h"
#include "common/suggest.h"
#include "event/declared.h"
#include "event/event.h"

#define CUSTOM_PREFIX "custom:"

enum {
    MOST_SLIPS = 3,
    LETTERS_PER_SLIP = 4 /* Or a short type would be near every other short name. */
};

const char *event_type_meant(const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(name, "_-.", -1);
    g_autofree char *joined = g_strjoinv("", words);
    size_t edits;
    const char *nearest = suggest_nearest(joined, declared_types(), &edits);

    return edits <= MIN(strlen(nearest) / LETTERS_PER_SLIP, MOST_SLIPS) ? nearest : NULL;
}

char *event_type_parse(const char *name, GError **error)
{
    uint32_t kind = event_kind_of(sb_str_of(name));

    if (kind != SB_KIND_CUSTOM)
        return g_strdup(event_kind_name(kind));
    if (g_str_has_prefix(name, CUSTOM_PREFIX))
        return g_strdup(name + strlen(CUSTOM_PREFIX));
    const char *meant = declared_fields(name) ? NULL : event_type_meant(name);
    if (!meant)
        return g_strdup(name);
    error_set(error,
              "unknown event type \"%s\"; did you mean \"%s\"? For a type of your own, "
              "write " CUSTOM_PREFIX "%s",
              name, meant, name);
    return NULL;
}

char **event_types_parse(const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, ",;| \t\"'[]", -1);
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);
    long column = 1;

    for (char **name = names; *name; column += g_utf8_strlen(*name++, -1) + 1) {
        if (!**name)
            continue;
        g_autofree char *type = event_type_parse(*name, error);
        if (!type) {
            g_prefix_error(error, "column %ld: ", column);
            return NULL;
        }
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
