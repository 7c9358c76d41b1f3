#include "address.h"

static void parameter_clear(void *data)
{
    struct parameter *parameter = data;

    g_free(parameter->name);
    g_free(parameter->value);
}

GArray *parameters_copy(const GArray *parameters)
{
    GArray *copy = g_array_new(false, false, sizeof(struct parameter));

    g_array_set_clear_func(copy, parameter_clear);
    for (size_t i = 0; parameters && i < parameters->len; i++)
        parameters_set(copy, parameter_at(parameters, i)->name, parameter_at(parameters, i)->value);
    return copy;
}

GArray *parameters_parse(const char *query, GError **error)
{
    g_autoptr(GArray) parameters = parameters_copy(NULL);
    struct parameter next;
    GUriParamsIter all;

    g_uri_params_iter_init(&all, query ? query : "", -1, "&", G_URI_PARAMS_WWW_FORM);
    while (g_uri_params_iter_next(&all, &next.name, &next.value, error)) {
        /* A form sends its empty fields too. */
        parameters_set(parameters, next.name,
                       *next.value || parameter_narrows(&next, &(struct by){0}) ? next.value
                                                                                : NULL);
        parameter_clear(&next);
    }
    return *error ? NULL : g_steal_pointer(&parameters);
}

const char *parameters_find(const GArray *parameters, const char *name)
{
    for (size_t i = 0; i < parameters->len; i++) {
        if (g_str_equal(parameter_at(parameters, i)->name, name))
            return parameter_at(parameters, i)->value;
    }
    return NULL;
}

const char *parameters_get(const GArray *parameters, const char *name)
{
    const char *value = parameters_find(parameters, name);

    return value && *value ? value : NULL;
}

void parameters_set(GArray *parameters, const char *name, const char *value)
{
    for (guint i = parameters->len; i-- > 0;) {
        if (g_str_equal(parameter_at(parameters, i)->name, name))
            g_array_remove_index(parameters, i);
    }
    if (value)
        g_array_append_vals(parameters, &(struct parameter){g_strdup(name), g_strdup(value)}, 1);
}

bool parameter_narrows(const struct parameter *parameter, struct by *by)
{
    size_t len = strlen(parameter->name) - g_str_has_suffix(parameter->name, STARTS_WITH);
    g_autofree char *name = g_strndup(parameter->name, len);

    return dimension_parse(name, by) && by->dimension > BY_MONTH;
}

static void write_quoted(GString *out, const char *text, const char *ending)
{
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    g_string_append_printf(out, "%s\"", ending);
}

static void write_field(GString *out, struct by by)
{
    static const char *const fields[DIMENSIONS] = {
        [BY_AGENT] = "agent_name", [BY_RUN] = "agent_id", [BY_TOOL] = "tool_name"};

    if (by.dimension == BY_LABEL)
        write_quoted(g_string_append(out, LABEL_PREFIX), by.name + strlen(LABEL_PREFIX), "");
    else
        g_string_append(out, fields[by.dimension] ? fields[by.dimension] : by.name);
}

static void write_condition(GString *out, struct by by, const struct parameter *parameter)
{
    bool is_start = g_str_has_suffix(parameter->name, STARTS_WITH);

    if (!*parameter->value && !is_start) {
        write_field(g_string_append(out, "not "), by);
        return;
    }
    write_field(out, by);
    g_string_append(out, is_start ? " ~ " : " == ");
    write_quoted(out, parameter->value, is_start ? "*" : "");
}

char *parameters_filter(const GArray *parameters)
{
    const char *where = parameters_get(parameters, "where");
    GString *filter = g_string_new(NULL);
    struct by by;

    for (size_t i = 0; i < parameters->len; i++) {
        if (parameter_narrows(parameter_at(parameters, i), &by))
            write_condition(g_string_append(filter, filter->len ? " and " : ""), by,
                            parameter_at(parameters, i));
    }
    if (where)
        g_string_append_printf(filter, filter->len ? " and (%s)" : "%s", where);
    return g_string_free(filter, false);
}

char *address_of(const char *view, const GArray *parameters, const char *const *changes)
{
    g_autoptr(GArray) changed = parameters_copy(parameters);
    GString *address = g_string_new(view);

    for (; changes && *changes; changes += 2)
        parameters_set(changed, changes[0], changes[1]);
    for (size_t i = 0; i < changed->len; i++) {
        g_string_append_c(address, i ? '&' : '?');
        g_string_append_uri_escaped(address, parameter_at(changed, i)->name, NULL, false);
        g_string_append_c(address, '=');
        g_string_append_uri_escaped(address, parameter_at(changed, i)->value, ":,", false);
    }
    return g_string_free(address, false);
}
