#include "config/private.h"

#include "base/lock.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *variables;
static GHashTable *paths;

static void add_copy(GHashTable **set, const char *text)
{
    LOCKED(&mutex);

    if (!*set)
        *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(*set, g_strdup(text));
}

static void add_named_variables(GHashTable *names, const char *value)
{
    for (const char *at = value; (at = strstr(at, "${")); at++) {
        const char *name = at + strlen("${");
        bool is_escaped = at > value && at[-1] == '$';

        if (!is_escaped && !g_str_has_prefix(name, "file:"))
            g_hash_table_add(names, g_strndup(name, strcspn(name, ":}")));
    }
}

char **private_listed_variables(const struct section *section)
{
    const struct entry *entry = section_find(section, "env");

    return g_regex_split_simple("[,\\s]+", entry ? entry->value : "", G_REGEX_RAW, 0);
}

GHashTable *private_variables_of(const struct section *section)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) listed = private_listed_variables(section);

    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        add_named_variables(names, entry->value);
    }
    for (char **name = listed; *name; name++)
        g_hash_table_add(names, g_strdup(*name));
    return names;
}

void private_add_section(const struct section *section)
{
    g_autoptr(GHashTable) names = private_variables_of(section);
    g_autoptr(GList) all = g_hash_table_get_keys(names);
    g_autofree char *file = g_canonicalize_filename(section->file, NULL);
    g_autofree char *variables_file = section_path(section, "env");

    for (const GList *name = all; name; name = name->next)
        add_copy(&variables, name->data);
    private_add_path(file);
    /* The packaged unit takes variables from there. A folder of that name is someone's code. */
    if (g_file_test(variables_file, G_FILE_TEST_IS_REGULAR))
        private_add_path(variables_file);
}

bool private_has_variable(const char *name)
{
    LOCKED(&mutex);
    return variables && g_hash_table_contains(variables, name);
}

void private_add_path(const char *path)
{
    if (path)
        add_copy(&paths, path);
}

char **private_paths(void)
{
    LOCKED(&mutex);
    g_autoptr(GStrvBuilder) resolved = g_strv_builder_new();
    g_autoptr(GList) all = paths ? g_hash_table_get_keys(paths) : NULL;

    for (const GList *path = all; path; path = path->next) {
        g_autofree char *real = realpath(path->data, NULL);

        g_strv_builder_add(resolved, real ? real : path->data);
    }
    return g_strv_builder_end(resolved);
}
