#include "config/settings.h"

#include "common/suggest.h"
#include "config/dollar.h"
#include "config/value.h"

struct setting {
    const sb_option *option;
    char *suffix;
    sb_value value;
};

struct settings {
    GArray *items;
};

static void setting_clear(void *data)
{
    struct setting *setting = data;

    g_free(setting->suffix);
    g_free((char *)setting->value.text.ptr);
}

static const sb_option *option_for(const sb_option *options, const char *key)
{
    for (const sb_option *option = options; option->name; option++) {
        size_t len = strlen(option->name);

        if (g_ascii_strncasecmp(key, option->name, len) != 0)
            continue;
        if (option->flags & SB_OPT_FAMILY ? key[len] == '.' && key[len + 1] : !key[len])
            return option;
    }
    return NULL;
}

static bool refuse_unknown(const struct section *section, const char *key, const sb_option *options,
                           GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (const sb_option *option = options; option->name; option++) {
        const char *suffix = option->flags & SB_OPT_FAMILY ? ".NAME" : "";

        g_ptr_array_add(names, g_strconcat(option->name, suffix, NULL));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *advice = suggest_advice(key, (const char *const *)names->pdata);
    return section_error(section, key, error, "column 1 of the key: unknown key \"%s\"; %s", key,
                         advice);
}

/* Messages quote a value as it was typed, so they never show the environment. */
static bool add_setting(struct settings *settings, const struct section *section,
                        const sb_option *option, const char *key, const char *typed, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text =
        dollar_check(option, typed, &cause) ? value_expand(section, typed, &cause) : NULL;
    struct setting setting = {.option = option};

    if (!text || !value_parse(option, text, section, &setting.value, &cause)) {
        if (!text || option->flags & SB_OPT_SECRET || option->type == SB_OPT_TYPES)
            return section_error(section, key, error, "%s: %s", key, cause->message);
        return section_error(section, key, error, "%s: found \"%s\", %s", key, typed,
                             cause->message);
    }
    if (option->flags & SB_OPT_REQUIRED && !*text) {
        setting_clear(&setting);
        return section_error(section, key, error, "%s: the value is empty", key);
    }
    if (option->flags & SB_OPT_FAMILY)
        setting.suffix = g_strdup(key + strlen(option->name) + 1);
    g_array_append_val(settings->items, setting);
    return true;
}

static bool add_defaults(struct settings *settings, const struct section *section,
                         const sb_option *options, GError **error)
{
    for (const sb_option *option = options; option->name; option++) {
        if (settings_get(settings, option->name).kind != SB_VALUE_NULL)
            continue;
        if (option->flags & SB_OPT_REQUIRED)
            return section_error(section, NULL, error, "the key \"%s\" is required. %s",
                                 option->name, option->help ? option->help : "");
        if (option->fallback && !(option->flags & SB_OPT_FAMILY) &&
            !add_setting(settings, section, option, option->name, option->fallback, error))
            return false;
    }
    return true;
}

struct settings *settings_read_some(const struct section *section, const sb_option *options,
                                    GError **error)
{
    struct settings *settings = g_new(struct settings, 1);
    bool ok = true;

    settings->items = g_array_new(false, false, sizeof(struct setting));
    g_array_set_clear_func(settings->items, setting_clear);
    for (guint i = 0; ok && i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];
        const sb_option *option = option_for(options, entry->key);

        ok = !option || add_setting(settings, section, option, entry->key, entry->value, error);
    }
    if (ok && add_defaults(settings, section, options, error))
        return settings;
    settings_free(settings);
    return NULL;
}

struct settings *settings_read(const struct section *section, const sb_option *options,
                               GError **error)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        if (!option_for(options, entry->key)) {
            refuse_unknown(section, entry->key, options, error);
            return NULL;
        }
    }
    return settings_read_some(section, options, error);
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    g_array_unref(settings->items);
    g_free(settings);
}

sb_value settings_get(const struct settings *settings, const char *name)
{
    return settings_at(settings, name, 0, NULL);
}

sb_value settings_at(const struct settings *settings, const char *name, size_t index,
                     const char **suffix)
{
    for (guint i = 0; i < settings->items->len; i++) {
        const struct setting *setting = &g_array_index(settings->items, struct setting, i);

        /* A family may have the name of a plain key, as env.NAME and env. */
        if (!g_str_equal(setting->option->name, name) || (suffix && !setting->suffix))
            continue;
        if (index-- > 0)
            continue;
        if (suffix)
            *suffix = setting->suffix;
        return setting->value;
    }
    return (sb_value){0};
}
