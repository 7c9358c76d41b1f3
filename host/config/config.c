#include "config/config.h"

#include "base/error.h"
#include "base/io.h"
#include "base/paths.h"
#include "common/suggest.h"
#include "common/zone.h"
#include "config/dollar.h"
#include "config/ini.h"
#include "config/plugin_files.h"
#include "config/private.h"
#include "config/value.h"

#include <glob.h>

#define CONFIG_VARIABLE "SIGNALBUS_CONFIG"
#define SYSTEM_CONFIG "/etc/signalbus/signalbus.ini"

static const char *const plain_kinds[] = {"host", "prices", "otlp", NULL};
static const char *const named_kinds[] = {"plugin", "price", "transform", NULL};

static bool read_file(struct config *config, const char *path, GError **error)
{
    int fd = config_open_trusted(path, error);

    if (fd < 0)
        return false;
    FILE *stream = fdopen(fd, "r");
    if (!stream) {
        error_set_errno(error, "cannot read %s", path);
        io_close(&fd);
        return false;
    }
    bool ok = ini_read(stream, path, config->sections, error);
    fclose(stream);
    return ok;
}

static struct config *config_new(void)
{
    struct config *config = g_new0(struct config, 1);

    config->sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    return config;
}

static struct config *read_main_file(const char *path, GError **error)
{
    struct config *config = config_new();

    if (!read_file(config, path, error))
        g_clear_pointer(&config, config_free);
    return config;
}

static void add_if_absent(struct config *config, const char *kind, const char *path)
{
    if (!config_section(config, kind))
        g_ptr_array_add(config->sections, section_new(kind, "", path, 1));
}

char **config_path_list(const struct section *section, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (char **item = items; *item; item++) {
        g_autofree char *path = section_path(section, g_strstrip(*item));

        if (**item)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static int stop_if_unreadable(const char *folder, int cause)
{
    return cause != ENOENT;
}

/* A pattern may match nothing, but a plain name must exist. */
static bool read_included(struct config *config, const char *pattern, GError **error)
{
    glob_t found;
    int result = glob(pattern, GLOB_NOMAGIC, stop_if_unreadable, &found);
    bool ok = result == 0 || result == GLOB_NOMATCH ||
              section_error(config_section(config, "host"), "include", error,
                            "include: cannot list %s", pattern);

    for (size_t i = 0; ok && result == 0 && i < found.gl_pathc; i++)
        ok = read_file(config, found.gl_pathv[i], error);
    globfree(&found);
    return ok;
}

static bool check_kind(const struct section *section, GError **error)
{
    static const char *const headers[] = {"host", "plugin NAME",    "prices", "price NAME",
                                          "otlp", "transform NAME", 0};
    bool named = g_strv_contains(named_kinds, section->kind);

    if (!named && !g_strv_contains(plain_kinds, section->kind)) {
        g_autofree char *word = g_strconcat(section->kind, *section->name ? " NAME" : "", NULL);
        g_autofree char *advice = suggest_advice(word, headers);

        return section_error(section, NULL, error, "column 1 of the key: unknown section; %s",
                             advice);
    }
    if (named != (*section->name != '\0'))
        return section_error(section, NULL, error, "expected [%s%s]", section->kind,
                             named ? " NAME" : "");
    return true;
}

static bool check_sections(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < config->sections->len; i++) {
        struct section *section = config->sections->pdata[i];
        g_autofree char *header = g_strconcat(section->kind, " ", section->name, NULL);
        g_autofree char *key = g_ascii_strdown(header, -1);
        const struct section *first = g_hash_table_lookup(seen, key);

        if (first)
            return section_error(section, NULL, error, "duplicate section; it is also at %s:%d",
                                 first->file, first->line);
        if (!check_kind(section, error))
            return false;
        g_hash_table_insert(seen, g_steal_pointer(&key), section);
    }
    return true;
}

static bool read_zone(struct config *config, GError **error)
{
    const char *name = settings_get(config->host, "timezone").text.ptr;

    config->zone = zone_parse(name);
    if (!config->zone)
        return section_error(config_section(config, "host"), "timezone", error,
                             "timezone: found \"%s\", expected " ZONE_EXPECTED, name);
    return true;
}

static bool read_host(struct config *config, bool lenient, GError **error)
{
    static const sb_option needed[] = {{"include"}, {"timezone", .fallback = "UTC"}, {0}};
    const struct section *section = config_section(config, "host");

    config->host = lenient ? settings_read_some(section, needed, error)
                           : settings_read(section, host_options, error);
    if (!config->host || !read_zone(config, error))
        return false;

    g_auto(GStrv) patterns =
        config_path_list(section, settings_get(config->host, "include").text.ptr);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (!read_included(config, *pattern, error))
            return false;
    }
    return check_sections(config, error);
}

static const char *list_names(const GPtrArray *sections)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < sections->len; i++) {
        const struct section *section = sections->pdata[i];

        g_string_append_printf(names, "%s%s", i ? " " : "", section->name);
    }
    return g_intern_string(names->str);
}

/* Tells each section what its values may name. */
static void share_names(struct config *config)
{
    g_autoptr(GPtrArray) plugins = config_sections(config, "plugin");
    const char *instances = list_names(plugins);

    config->event_types = plugin_files_event_types(plugins);
    for (guint i = 0; i < config->sections->len; i++) {
        struct section *section = config->sections->pdata[i];

        section->event_types = config->event_types;
        section->instances = instances;
    }
}

static void note_what_is_private(const struct config *config)
{
    g_autofree char *state_dir = config_state_dir(config->host);

    for (guint i = 0; i < config->sections->len; i++)
        private_add_section(config->sections->pdata[i]);
    private_add_path(state_dir);
    private_add_path(settings_get(config->host, "tls_key").text.ptr);
    private_add_path(g_getenv("CREDENTIALS_DIRECTORY"));
}

static struct config *load(const char *path, bool lenient, GError **error)
{
    struct config *config = read_main_file(path, error);

    if (!config)
        return NULL;
    for (guint i = 0; !lenient && i < config->sections->len; i++)
        dollar_warn(config->sections->pdata[i]);
    add_if_absent(config, "host", path);
    if (!read_host(config, lenient, error)) {
        config_free(config);
        return NULL;
    }
    for (const char *const *kind = plain_kinds; *kind; kind++)
        add_if_absent(config, *kind, path);
    for (guint i = 0; i < config->sections->len; i++)
        value_read_files(config->sections->pdata[i]);
    share_names(config);
    note_what_is_private(config);
    return config;
}

struct config *config_load(const char *path, GError **error)
{
    return load(path, false, error);
}

struct config *config_load_lenient(const char *path, GError **error)
{
    return load(path, true, error);
}

static bool read_host_options(struct config *config, const char *path, const sb_option *options,
                              GError **error)
{
    add_if_absent(config, "host", path);
    config->host = settings_read_some(config_section(config, "host"), options, error);
    return config->host != NULL;
}

/* Reads the main file alone, and of its [host] only these options. */
static struct config *load_host_options(const char *path, const sb_option *options, GError **error)
{
    struct config *config = read_main_file(path, error);

    if (config && !read_host_options(config, path, options, error))
        g_clear_pointer(&config, config_free);
    return config;
}

char *config_find_socket(const char *path, GError **error)
{
    static const sb_option options[] = {{"state_dir", SB_OPT_PATH}, {"socket", SB_OPT_PATH}, {0}};
    struct config *config = load_host_options(path, options, error);
    char *socket = config ? config_socket(config->host) : NULL;

    config_free(config);
    return socket;
}

char *config_find_named_state_dir(const char *path)
{
    static const sb_option options[] = {{"state_dir", SB_OPT_PATH}, {0}};
    struct config *config = load_host_options(path, options, NULL);
    char *folder = config ? g_strdup(settings_get(config->host, "state_dir").text.ptr) : NULL;

    config_free(config);
    return folder;
}

GTimeZone *config_find_zone(const char *path, GError **error)
{
    static const sb_option options[] = {{"timezone", .fallback = "UTC"}, {0}};
    struct config *config = load_host_options(path, options, error);
    GTimeZone *zone = config && read_zone(config, error) ? g_time_zone_ref(config->zone) : NULL;

    config_free(config);
    return zone;
}

enum log_format config_find_log_format(const char *path)
{
    static const sb_option options[] = {
        {"log_format", SB_OPT_CHOICE, .fallback = "text", .choices = LOG_FORMAT_CHOICES}, {0}};
    struct config *config = config_new();

    /* The lines before a faulty one are enough. */
    read_file(config, path, NULL);
    int64_t format = read_host_options(config, path, options, NULL)
                         ? settings_get(config->host, "log_format").integer
                         : LOG_FORMAT_TEXT;
    config_free(config);
    return (enum log_format)format;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    g_ptr_array_unref(config->sections);
    settings_free(config->host);
    g_clear_pointer(&config->zone, g_time_zone_unref);
    g_free(config);
}

GPtrArray *config_sections(const struct config *config, const char *kind)
{
    GPtrArray *found = g_ptr_array_new();

    for (guint i = 0; i < config->sections->len; i++) {
        struct section *section = config->sections->pdata[i];

        if (g_str_equal(section->kind, kind))
            g_ptr_array_add(found, section);
    }
    return found;
}

const struct section *config_section(const struct config *config, const char *kind)
{
    g_autoptr(GPtrArray) found = config_sections(config, kind);

    return found->len ? found->pdata[0] : NULL;
}

char *config_default_path_for_run(void)
{
    return g_getenv(CONFIG_VARIABLE) ? g_strdup(g_getenv(CONFIG_VARIABLE))
                                     : paths_bundled("default.ini");
}

bool config_is_the_systems(const char *path)
{
    g_autofree char *given = realpath(path, NULL);
    g_autofree char *system = realpath(SYSTEM_CONFIG, NULL);

    return given && system && g_str_equal(given, system);
}

char *config_default_path(void)
{
    if (!g_getenv(CONFIG_VARIABLE) && g_file_test(SYSTEM_CONFIG, G_FILE_TEST_EXISTS))
        return g_strdup(SYSTEM_CONFIG);
    return config_default_path_for_run();
}
