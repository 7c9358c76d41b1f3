/* The host's functions for reporting, options and reading events. */
#include "base/log.h"
#include "config/value.h"
#include "event/write.h"
#include "expr/host_filter.h"
#include "expr/template.h"
#include "worker/link.h"
#include "worker/plugin.h"

#include <signalbus/text.h>

SB_PRINTF(2, 3) static void api_log(const sb_host *host, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    log_at(LEVEL_NOTICE, "plugin %s: %s", host->instance, message);
}

SB_PRINTF(3, 4)
static sb_status api_fail(const sb_host *host, sb_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_string_vprintf(plugin_of(host)->cause, format, args);
    va_end(args);
    return status;
}

static void api_retry_after(const sb_host *host, int64_t ms)
{
    plugin_of(host)->retry_after_ms = ms;
}

static void api_watch_code(const sb_host *host, const char *path)
{
    link_send(plugin_of(host)->control->orders.link_fd, LINK_CODE, 0, sb_str_of(path));
}

static sb_value api_option_at(const sb_host *host, const char *name, size_t index,
                              const char **suffix)
{
    return settings_at(plugin_of(host)->settings, name, index, suffix);
}

static sb_value api_option(const sb_host *host, const char *name)
{
    return api_option_at(host, name, 0, NULL);
}

/* Where `name` is an item of the list in `value`, or NULL. */
static const char *find_item(const char *value, const char *name)
{
    size_t len = strlen(name);

    for (const char *at = value; len > 0 && (at = strstr(at, name)); at++) {
        if ((at == value || strchr(", \t\n", at[-1])) && strchr(", \t\n", at[len]))
            return at;
    }
    return NULL;
}

enum likeness {
    UNLIKE,
    HAS_PART,
    HAS_ITEM,
    IS_WHOLE
};

static enum likeness compare_value(const struct section *section, const char *value,
                                   const char *text)
{
    g_autofree char *path = section_path(section, value);

    if (g_str_equal(value, text) || g_str_equal(path, text))
        return IS_WHOLE;
    if (find_item(value, text) && !strpbrk(value, "(<>=\""))
        return HAS_ITEM;
    return strstr(value, text) ? HAS_PART : UNLIKE;
}

void plugin_fail_over(const sb_host *host, const char *text, const GError *error)
{
    const struct section *section = plugin_of(host)->spec->section;
    bool has_column = g_str_has_prefix(error->message, "column ");
    enum likeness best = UNLIKE;

    api_fail(host, SB_FAIL, "%s", error->message);
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];
        g_autofree char *value = value_expand(section, entry->value, NULL);
        enum likeness likeness = value ? compare_value(section, value, text) : UNLIKE;

        if (likeness <= best || g_ascii_strcasecmp(entry->key, "use") == 0)
            continue;
        best = likeness;
        if (likeness == HAS_ITEM && !has_column)
            api_fail(host, SB_FAIL, "%s: column %ld: %s", entry->key,
                     g_utf8_strlen(value, find_item(value, text) - value) + 1, error->message);
        else
            api_fail(host, SB_FAIL, "%s: %s", entry->key, error->message);
    }
}

static const sb_field *api_field(const sb_host *host, const char *name)
{
    struct plugin *plugin = plugin_of(host);
    g_autoptr(GError) error = NULL;
    sb_field *field = path_compile(name, (const char *const *)plugin->types, &error);

    if (field)
        g_ptr_array_add(plugin->fields, field);
    else
        plugin_fail_over(host, name, error);
    return field;
}

static int64_t api_field_kind(const sb_host *host, const sb_field *field)
{
    return path_kind(field);
}

static sb_value api_get(const sb_host *host, const sb_field *field, const sb_event *event)
{
    return path_get(field, event, plugin_of(host)->scratch);
}

static sb_str api_json(const sb_host *host, const sb_event *event, uint32_t flags)
{
    GString *json = g_string_truncate(plugin_of(host)->json, 0);

    event_write(json, event, flags & SB_JSON_REDACT);
    return sb_text_view(json);
}

static const sb_template *api_template_new(const sb_host *host, const char *text)
{
    struct plugin *plugin = plugin_of(host);
    g_autoptr(GError) error = NULL;
    sb_template *tmpl = template_compile(text, (const char *const *)plugin->types, &error);

    if (tmpl)
        g_ptr_array_add(plugin->templates, tmpl);
    else
        plugin_fail_over(host, text, error);
    return tmpl;
}

static sb_str api_render(const sb_host *host, const sb_template *tmpl, const sb_event *event,
                         uint32_t escape)
{
    struct plugin *plugin = plugin_of(host);

    template_render(g_string_truncate(plugin->rendered, 0), tmpl, event, escape, plugin->scratch);
    return sb_text_view(plugin->rendered);
}

static sb_filter *api_filter_new(const sb_host *host, const char *text,
                                 const sb_function *functions, char *problem, size_t size)
{
    return host_filter_new(text, (const char *const *)plugin_of(host)->types, functions, problem,
                           size);
}

static int32_t api_rules_out(const sb_host *host,
                             const char *(*known)(const sb_host *host, const char *field))
{
    return filter_rules_out(plugin_of(host)->when, host, known);
}

void plugin_init(struct plugin *plugin, struct control *control)
{
    *plugin = (struct plugin){.control = control};
    plugin->api = (sb_host){
        .size = sizeof(sb_host),
        .abi_major = SB_ABI_MAJOR,
        .abi_minor = SB_ABI_MINOR,
        .log = api_log,
        .fail = api_fail,
        .retry_after = api_retry_after,
        .option = api_option,
        .option_at = api_option_at,
        .field = api_field,
        .field_kind = api_field_kind,
        .get = api_get,
        .json = api_json,
        .template_new = api_template_new,
        .render = api_render,
        .rules_out = api_rules_out,
        .watch_code = api_watch_code,
    };
    host_offer_filters(&plugin->api);
    plugin->api.filter_new = api_filter_new;
    plugin->options = g_array_new(true, true, sizeof(sb_option));
    plugin->cause = g_string_new(NULL);
    plugin->json = g_string_new(NULL);
    plugin->rendered = g_string_new(NULL);
    plugin->scratch = scratch_new();
    plugin->fields = g_ptr_array_new_with_free_func((GDestroyNotify)path_free);
    plugin->templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
}

void plugin_clear(struct plugin *plugin)
{
    g_string_free(plugin->cause, true);
    g_string_free(plugin->json, true);
    g_string_free(plugin->rendered, true);
    scratch_free(plugin->scratch);
    g_ptr_array_unref(plugin->fields);
    g_ptr_array_unref(plugin->templates);
    filter_free(plugin->when);
    g_strfreev(plugin->types);
    settings_free(plugin->settings);
    spec_free(plugin->spec);
    g_array_unref(plugin->options);
}
