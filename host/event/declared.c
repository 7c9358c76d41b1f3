#include "event/declared.h"

#include "base/error.h"
#include "base/lock.h"
#include "event/event.h"

#define HEALTH_FIELDS "plugin, error, backlog, message"
#define HOST_DECLARATIONS "PluginFailed: " HEALTH_FIELDS "\nPluginRecovered: " HEALTH_FIELDS "\n"

#define TYPE_PATTERN "[\\w./-]++"
#define FIELD_PATTERN "[\\w/-]++"
#define LINE_PATTERN "^ *(" TYPE_PATTERN ") *:( *" FIELD_PATTERN " *,?)* *$"

/* Its names are interned. */
struct catalog {
    GPtrArray *types;
    GHashTable *fields; /* For each declared type, a GPtrArray. */
};

static _Thread_local const struct catalog *in_force;

static bool check_line(const char *line, GError **error)
{
    g_autofree char *type = g_strstrip(g_strndup(line, strcspn(line, ":")));

    if (!g_utf8_validate(line, -1, NULL))
        return error_set(error, "its event types are not UTF-8");
    if (!g_regex_match_simple(LINE_PATTERN, line, 0, 0))
        return error_set(error, "its event types have \"%s\", expected TYPE: FIELD, FIELD...",
                         line);
    if (event_kind_of(sb_str_of(type)) != SB_KIND_CUSTOM)
        return error_set(error, "it declares %s, which is a built-in type", type);
    return true;
}

bool declared_check(const char *declarations, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(declarations, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && !check_line(*line, error))
            return false;
    }
    return true;
}

void declared_each(const char *declarations,
                   void (*visit)(const char *type, char **fields, void *data), void *data)
{
    g_auto(GStrv) lines = g_strsplit(declarations, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit_set(*line, ":, \t\r", -1);
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

        for (char **word = words; *word; word++) {
            if (**word)
                g_strv_builder_add(builder, *word);
        }
        g_auto(GStrv) names = g_strv_builder_end(builder);
        if (names[0])
            visit(names[0], names + 1, data);
    }
}

static GPtrArray *name_list_new(void)
{
    /* Reserving room makes even the empty list a real one. */
    return g_ptr_array_new_null_terminated(1, NULL, true);
}

/* A type that is declared twice has the fields of both. */
static void add_type(const char *type, char **fields, void *data)
{
    struct catalog *catalog = data;
    GPtrArray *known = g_hash_table_lookup(catalog->fields, type);

    if (!known) {
        char *name = (char *)g_intern_string(type);

        known = name_list_new();
        g_ptr_array_add(catalog->types, name);
        g_hash_table_insert(catalog->fields, name, known);
    }
    for (char **field = fields; *field; field++)
        g_ptr_array_add(known, (char *)g_intern_string(*field));
}

static struct catalog *catalog_new(const char *declarations)
{
    struct catalog *catalog = g_new(struct catalog, 1);

    *catalog = (struct catalog){name_list_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    for (uint32_t kind = SB_KIND_CUSTOM + 1; kind < EVENT_KINDS; kind++)
        g_ptr_array_add(catalog->types, (char *)event_kind_name(kind));
    declared_each(HOST_DECLARATIONS, add_type, catalog);
    declared_each(declarations, add_type, catalog);
    return catalog;
}

/* There is one catalog for each distinct text, and a process sees few, so none is freed. */
void declared_use(const char *declarations)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *catalogs;
    LOCKED(&lock);
    const char *text = g_intern_string(declarations ? declarations : "");

    if (!catalogs)
        catalogs = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(catalogs, text))
        g_hash_table_insert(catalogs, (char *)text, catalog_new(text));
    in_force = g_hash_table_lookup(catalogs, text);
}

bool declared_use_for_plugin(const char *declarations, const char *own, GError **error)
{
    declared_use(declarations);
    if (own && !declared_check(own, error))
        return false;
    if (own && !strstr(declarations, own))
        return error_set(error, "cannot find its event types in its file; expected .event_types to "
                                "name up to 64 KiB of text from SB_EVENT_TYPES");
    return true;
}

static const struct catalog *catalog_in_force(void)
{
    if (!in_force)
        declared_use(NULL);
    return in_force;
}

const char *const *declared_types(void)
{
    return (const char *const *)catalog_in_force()->types->pdata;
}

const char *const *declared_fields(const char *type)
{
    const GPtrArray *fields = g_hash_table_lookup(catalog_in_force()->fields, type);

    return fields ? (const char *const *)fields->pdata : NULL;
}
