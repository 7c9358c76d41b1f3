#include "transform/target.h"

#include "base/error.h"
#include "expr/path.h"

enum {
    MOST_STEPS = 32
};

static bool joins_spans(const struct field *field)
{
    static const char *const names[] = {"trace_id", "span_id", "parent_span_id", NULL};

    return g_strv_contains(names, field->name.ptr);
}

bool target_may_change(const struct field *field)
{
    static const char *const hosts_own[] = {"cost_note", "priced_as", "amends", NULL};

    return field->type == FIELD_TEXT && !joins_spans(field) &&
           !g_strv_contains(hosts_own, field->name.ptr);
}

bool target_identifies(const struct field *field)
{
    return field->flags & FIELD_IDENTIFIER || g_str_equal(field->name.ptr, "service");
}

static bool place_built_in(struct target *target, GError **error)
{
    const struct field *field = target->field;

    if (field->type == FIELD_LABELS)
        target->place = PLACE_LABELS;
    else if (field->type == FIELD_JSON)
        target->place = PLACE_JSON;
    else if (target_may_change(field))
        target->place = PLACE_TEXT;
    else if (joins_spans(field))
        return error_set(error, "%s cannot be changed, since it joins calls to their runs",
                         field->name.ptr);
    else
        return error_set(error,
                         "%s cannot be changed; a transform changes names, ids, labels, input, "
                         "error and fields of your own",
                         field->name.ptr);
    target->kinds = field_kinds(field);
    target->is_identifier = target_identifies(field);
    if (target->name.len > field->name.len)
        target->inside = sb_str_of(target->name.ptr + field->name.len + 1);
    return true;
}

static bool is_plain(const char *step)
{
    return g_str_is_ascii(step) && !strchr(step, '/');
}

bool target_read(struct target *target, const char *name, const char *const *types, GError **error)
{
    *target = (struct target){PLACE_EXTRA};
    if (g_str_equal(name, "extra")) {
        target->name = sb_str_of(g_strdup(""));
        return true;
    }
    sb_field *path = path_compile(name, types, error);
    if (!path)
        return false;
    target->name = sb_str_of(g_strdup(path_name(path)));
    target->field = path_field(path);
    path_free(path);

    g_auto(GStrv) steps = g_strsplit(target->name.ptr, ".", -1);
    guint count = g_strv_length(steps);
    if (count > MOST_STEPS || g_strv_contains((const char *const *)steps, ""))
        return error_set(error, "expected up to %d names with one dot between", MOST_STEPS);
    if (g_str_equal(steps[0], "type"))
        return error_set(error, "type cannot be changed");
    target->last_step = sb_str_of(target->name.ptr + target->name.len - strlen(steps[count - 1]));
    target->has_plain_name = is_plain(steps[count - 1]);
    return !target->field || place_built_in(target, error);
}

void target_clear(struct target *target)
{
    g_free((char *)target->name.ptr);
}

bool target_is(const struct target *target, const char *field)
{
    return target->field && g_str_equal(target->name.ptr, field);
}
