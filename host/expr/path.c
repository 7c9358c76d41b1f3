/* Works out what a field's name means, once. */
#include "base/error.h"
#include "common/suggest.h"
#include "event/declared.h"
#include "expr/internal.h"

#define UNKNOWN_PREFIX "extra."

size_t path_length(const char *text)
{
    const char *at = text;

    if (!g_ascii_isalpha(*text) && *text != '_')
        return 0;
    while (*at && (g_unichar_isalnum(g_utf8_get_char_validated(at, -1)) || strchr("_.-/", *at)))
        at = g_utf8_next_char(at);
    return (size_t)(at - text);
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

/* False for a type of the user's own, which may have any field. */
static bool add_names_of(GPtrArray *names, const char *type)
{
    uint32_t kind = event_kind_of(sb_str_of(type));
    const char *const *own = declared_fields(type);

    for (const struct field *const *field = fields_of(kind); *field; field++)
        add_name(names, (*field)->name.ptr);
    /* A filter sees an amendment's forms. */
    for (uint32_t form = 0; kind == SB_KIND_AMENDMENT && form < EVENT_KINDS; form++) {
        if (EVENT_AMENDED_KINDS & 1U << form)
            add_names_of(names, event_kind_name(form));
    }
    for (const char *const *name = own; name && *name; name++)
        add_name(names, *name);
    return kind != SB_KIND_CUSTOM || own;
}

/* The name of a field that ends or starts as `name` does, such as total_cost_usd for cost_usd, and
 * agent_name for agent. */
static const char *longer_name(const GPtrArray *names, const char *name)
{
    static const char *const endings[] = {"_name", "_usd", "_ms", "_id"};

    for (guint i = 0; i < names->len; i++) {
        if (g_str_has_suffix(names->pdata[i], name))
            return names->pdata[i];
    }
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *longer = g_strconcat(name, endings[i], NULL);
        guint found;

        if (g_ptr_array_find_with_equal_func((GPtrArray *)names, longer, g_str_equal, &found))
            return names->pdata[found];
    }
    return name;
}

static bool check_first_step(const char *name, const char *const *types, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    add_name(names, "type");
    for (const char *const *type = types ? types : declared_types(); *type; type++) {
        if (!add_names_of(names, *type))
            return true;
    }
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        return true;
    const char *meant = longer_name(names, name);
    g_autofree char *which = types ? g_strjoinv(" or ", (char **)types) : g_strdup("an event");
    g_ptr_array_add(names, NULL);
    return error_set(error,
                     "%s has no field \"%s\"; did you mean \"%s\"? For a field of your own, "
                     "write " UNKNOWN_PREFIX "%s; for a label, labels.%s",
                     which, name, suggest_nearest(meant, (const char *const *)names->pdata, NULL),
                     name, name);
}

static bool skip_prefix(sb_field *path, const char *prefix, enum path_form form)
{
    if (!g_str_has_prefix(path->rest.ptr, prefix))
        return false;
    path->rest = sb_str_of(path->rest.ptr + strlen(prefix));
    path->form = form;
    return true;
}

static bool find_count(sb_field *path, GError **error)
{
    const char *names[USAGE_FIELD_COUNT + 1] = {0};

    if (skip_prefix(path, "units.", PATH_UNIT) || skip_prefix(path, "conditions.", PATH_CONDITION))
        return true;
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++) {
        names[i] = usage_fields[i].name;
        path->count_index = i;
        if (g_str_equal(names[i], path->rest.ptr))
            return true;
    }
    g_autofree char *advice = suggest_advice(path->rest.ptr, names);
    return error_set(error, "usage has no count \"%s\" (any other unit is %s.units.NAME); %s",
                     path->rest.ptr, path->steps[0], advice);
}

static bool choose_form(sb_field *path, GError **error)
{
    const struct field *field = field_find(sb_str_of(path->steps[0]));

    path->field = field;
    if (g_str_equal(path->name, "type"))
        path->form = PATH_TYPE;
    else if (!field)
        path->form = PATH_UNKNOWN;
    else if (!path->rest.ptr)
        path->form = PATH_FIELD;
    else if (field->type == FIELD_USAGE)
        path->form = PATH_COUNT;
    else if (field->type == FIELD_LABELS)
        path->form = PATH_LABEL;
    else if (field->type == FIELD_JSON)
        path->form = PATH_INSIDE;
    else
        return error_set(error,
                         "%s has no parts; write " UNKNOWN_PREFIX "%s for a field of your own",
                         field->name.ptr, path->name);
    if (path->form == PATH_FIELD && field->type == FIELD_TEXT &&
        !(field->flags & FIELD_COMMON_NAME))
        path->text_kinds = field_kinds(field);
    return path->form != PATH_COUNT || find_count(path, error);
}

sb_field *path_compile(const char *name, const char *const *types, GError **error)
{
    bool is_unknown = strncmp(name, UNKNOWN_PREFIX, strlen(UNKNOWN_PREFIX)) == 0;
    const char *own_name = is_unknown ? name + strlen(UNKNOWN_PREFIX) : name;

    if (!*own_name || g_str_has_suffix(name, ".")) {
        error_set(error, "expected a field's name, found \"%s\"", name);
        return NULL;
    }
    sb_field *path = g_new0(sb_field, 1);
    path->form = PATH_UNKNOWN;
    path->name = g_strdup(own_name);
    path->steps = g_strsplit(own_name, ".", -1);
    if (path->steps[1])
        path->rest = sb_str_of(strchr(path->name, '.') + 1);
    const struct field *namesake = field_find(sb_str_of(path->name));
    if (is_unknown && namesake && namesake->flags & FIELD_COMMON_NAME) {
        path->field = namesake;
        path->form = PATH_FIELD;
    }
    if (!is_unknown &&
        !(check_first_step(path->steps[0], types, error) && choose_form(path, error)))
        g_clear_pointer(&path, path_free);
    return path;
}

void path_free(sb_field *path)
{
    if (!path)
        return;
    g_free(path->name);
    g_strfreev(path->steps);
    g_free(path);
}

const char *path_name(const sb_field *path)
{
    return path->name;
}

const struct field *path_field(const sb_field *path)
{
    return path->field;
}

int64_t path_kind(const sb_field *path)
{
    static const int64_t kinds[] = {
        [FIELD_TEXT] = SB_VALUE_TEXT,     [FIELD_JSON] = SB_VALUE_JSON,
        [FIELD_COUNT] = SB_VALUE_INT,     [FIELD_BOOL] = SB_VALUE_BOOL,
        [FIELD_MILLIS] = SB_VALUE_NUMBER, [FIELD_COST] = SB_VALUE_MONEY,
        [FIELD_MONEY] = SB_VALUE_MONEY,   [FIELD_COST_SOURCE] = SB_VALUE_TEXT,
        [FIELD_USAGE] = SB_VALUE_JSON,    [FIELD_LABELS] = SB_VALUE_JSON,
        [FIELD_TIME] = SB_VALUE_TIME,     [FIELD_SEQ] = SB_VALUE_INT,
    };

    switch (path->form) {
    case PATH_TYPE:
    case PATH_LABEL:
    case PATH_CONDITION:
        return SB_VALUE_TEXT;
    case PATH_FIELD:
        return kinds[path->field->type];
    case PATH_COUNT:
        return SB_VALUE_INT;
    case PATH_UNIT:
        return SB_VALUE_NUMBER;
    default:
        return SB_VALUE_NULL;
    }
}
