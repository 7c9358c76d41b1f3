#include "report/locate.h"

#include "base/error.h"

static bool is_ledger(const struct section *section)
{
    static const sb_option options[] = {{"use"}, {0}};
    struct settings *settings = settings_read_some(section, options, NULL);

    /* A `use` that cannot be read here is taken to be another plugin's. */
    if (!settings)
        return false;
    const char *use = settings_get(settings, "use").text.ptr;
    g_autofree char *name = g_path_get_basename(use ? use : section->name);
    settings_free(settings);
    return g_str_equal(name, "ledger") || g_str_equal(name, "ledger.so");
}

static char *file_of(const struct section *section, GError **error)
{
    static const sb_option options[] = {{"file", SB_OPT_PATH, SB_OPT_REQUIRED}, {0}};
    struct settings *settings = settings_read_some(section, options, error);
    char *file = settings ? g_strdup(settings_get(settings, "file").text.ptr) : NULL;

    settings_free(settings);
    return file;
}

char *locate_ledger(const struct config *config, const char *config_path, const char *instance,
                    GError **error)
{
    g_autoptr(GPtrArray) plugins = config_sections(config, "plugin");
    g_autoptr(GString) names = g_string_new(NULL);
    const struct section *chosen = NULL;
    size_t matches = 0;

    for (guint i = 0; i < plugins->len; i++) {
        const struct section *section = plugins->pdata[i];

        if (!is_ledger(section))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", section->name);
        if (!instance || g_ascii_strcasecmp(instance, section->name) == 0) {
            chosen = section;
            matches++;
        }
    }
    if (matches == 1)
        return file_of(chosen, error);
    if (names->len == 0)
        error_set(
            error,
            "%s has no ledger; add a [plugin ledger] section with `file = ledger.db`, or name "
            "another config with -c, or a ledger with --file",
            config_path);
    else if (instance)
        error_set(error, "%s has no ledger called \"%s\"; it has: %s", config_path, instance,
                  names->str);
    else
        error_set(error, "%s has several ledgers; choose one with --plugin: %s", config_path,
                  names->str);
    return NULL;
}
