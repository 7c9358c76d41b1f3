#include "config/section.h"

#include "base/error.h"
#include "base/secrets.h"
#include "config/value.h"

/* A file's name need not be UTF-8, so it travels as bytes. */
#define PACKED_TYPE "(ssayi(iib)ssa(ssi(iib))a(sayb))"

static void entry_free(void *data)
{
    struct entry *entry = data;

    g_free(entry->key);
    g_free(entry->value);
    g_free(entry);
}

static void file_value_free(void *data)
{
    struct file_value *value = data;

    g_free(value->reference);
    g_free(value->text);
    g_free(value);
}

struct section *section_new(const char *kind, const char *name, const char *file, int line)
{
    struct section section = {g_ascii_strdown(kind, -1),
                              g_strdup(name),
                              g_strdup(file),
                              line,
                              {1, 1},
                              g_ptr_array_new_with_free_func(entry_free),
                              "",
                              "",
                              g_ptr_array_new_with_free_func(file_value_free)};

    return g_memdup2(&section, sizeof section);
}

void section_free(struct section *section)
{
    if (!section)
        return;
    g_free(section->kind);
    g_free(section->name);
    g_free(section->file);
    g_ptr_array_unref(section->entries);
    g_ptr_array_unref(section->file_values);
    g_free(section);
}

struct entry *section_add(struct section *section, const char *key, const char *value, int line)
{
    struct entry *entry = g_new(struct entry, 1);

    *entry = (struct entry){g_strdup(key), g_strdup(value), line, {1, 1}};
    g_ptr_array_add(section->entries, entry);
    return entry;
}

const struct file_value *section_add_file_value(const struct section *section,
                                                const char *reference, const char *text,
                                                bool is_error)
{
    struct file_value *value = g_new(struct file_value, 1);

    *value = (struct file_value){g_strdup(reference), g_strdup(text), is_error};
    g_ptr_array_add(section->file_values, value);
    if (!is_error)
        secrets_add(text);
    return value;
}

const struct file_value *section_find_file_value(const struct section *section,
                                                 const char *reference)
{
    for (guint i = 0; i < section->file_values->len; i++) {
        const struct file_value *value = section->file_values->pdata[i];

        if (g_str_equal(value->reference, reference))
            return value;
    }
    return NULL;
}

const struct entry *section_find(const struct section *section, const char *key)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        if (g_ascii_strcasecmp(entry->key, key) == 0)
            return entry;
    }
    return NULL;
}

static long column_in_value(const struct section *section, const struct entry *entry, long index)
{
    const char *end = value_find_typed(section, entry->value, index);
    long column = entry->columns.value + g_utf8_strlen(entry->value, end - entry->value);

    for (const char *at = entry->value; entry->columns.is_quoted && at < end; at++)
        column += *at == '"';
    return column;
}

/* Takes any words about the column out of the message. */
static long take_column(const struct section *section, const struct entry *entry, GString *message)
{
    static const char start[] = "column ";
    static const char in_key[] = " of the key: ";
    size_t key_len = strlen(entry->key);
    char *words = message->str;
    char *end;

    if (g_ascii_strncasecmp(words, entry->key, key_len) == 0 &&
        g_str_has_prefix(words + key_len, ": "))
        words += key_len + strlen(": ");
    if (!g_str_has_prefix(words, start))
        return entry->columns.value;
    long index = strtol(words + strlen(start), &end, 10) - 1;
    bool is_in_key = g_str_has_prefix(end, in_key);

    if (index < 0 || !(is_in_key || g_str_has_prefix(end, ": ")))
        return entry->columns.value;
    end += strlen(is_in_key ? in_key : ": ");
    g_string_erase(message, words - message->str, end - words);
    return is_in_key ? entry->columns.key + index : column_in_value(section, entry, index);
}

bool section_error(const struct section *section, const char *key, GError **error,
                   const char *format, ...)
{
    const struct entry *entry = key ? section_find(section, key) : NULL;
    const struct entry header = {section->kind, section->name, section->line, section->columns};
    g_autoptr(GString) message = g_string_new(NULL);
    va_list args;

    va_start(args, format);
    g_string_vprintf(message, format, args);
    va_end(args);
    if (!entry)
        entry = &header;
    long column = take_column(section, entry, message);
    return error_set(error, "%s:%d:%ld: [%s%s%s]: %s", section->file, entry->line, column,
                     section->kind, *section->name ? " " : "", section->name, message->str);
}

char *section_path(const struct section *section, const char *path)
{
    if (g_str_equal(path, "-") || g_path_is_absolute(path))
        return g_strdup(path);
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    g_autofree char *folder = g_path_get_dirname(section->file);
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    return g_build_filename(base, g_str_has_prefix(path, "./") ? path + 2 : path, NULL);
}

static bool have_equal_file_values(const struct section *a, const struct section *b)
{
    for (guint i = 0; i < a->file_values->len; i++) {
        const struct file_value *value = a->file_values->pdata[i];
        const struct file_value *other = section_find_file_value(b, value->reference);

        if (!other || !g_str_equal(value->text, other->text))
            return false;
    }
    return true;
}

bool section_equal(const struct section *a, const struct section *b)
{
    /* Paths in a section are relative to its file's folder. */
    g_autofree char *a_folder = g_path_get_dirname(a->file);
    g_autofree char *b_folder = g_path_get_dirname(b->file);

    if (a->entries->len != b->entries->len || !g_str_equal(a_folder, b_folder))
        return false;
    for (guint i = 0; i < a->entries->len; i++) {
        const struct entry *entry = a->entries->pdata[i];
        const struct entry *other = section_find(b, entry->key);

        if (!other || !g_str_equal(entry->value, other->value))
            return false;
    }
    return have_equal_file_values(a, b);
}

static GVariant *pack_columns(struct columns columns)
{
    return g_variant_new("(iib)", columns.key, columns.value, columns.is_quoted);
}

/* It takes `packed`. */
static struct columns unpack_columns(GVariant *packed)
{
    int key, value;
    gboolean is_quoted;

    g_variant_get(packed, "(iib)", &key, &value, &is_quoted);
    g_variant_unref(packed);
    return (struct columns){key, value, is_quoted};
}

static GVariant *pack_file_values(const struct section *section)
{
    GVariantBuilder values;

    g_variant_builder_init(&values, G_VARIANT_TYPE("a(sayb)"));
    for (guint i = 0; i < section->file_values->len; i++) {
        const struct file_value *value = section->file_values->pdata[i];

        g_variant_builder_add(&values, "(s^ayb)", value->reference, value->text, value->is_error);
    }
    return g_variant_builder_end(&values);
}

static void unpack_file_values(struct section *section, GVariantIter *values)
{
    const char *reference, *text;
    gboolean is_error;

    while (g_variant_iter_next(values, "(&s^&ayb)", &reference, &text, &is_error))
        section_add_file_value(section, reference, text, is_error);
}

GBytes *section_pack(const struct section *section)
{
    GVariantBuilder entries;

    g_variant_builder_init(&entries, G_VARIANT_TYPE("a(ssi(iib))"));
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        g_variant_builder_add(&entries, "(ssi@*)", entry->key, entry->value, entry->line,
                              pack_columns(entry->columns));
    }
    g_autoptr(GVariant) packed = g_variant_ref_sink(
        g_variant_new("(ss^ayi@*ssa(ssi(iib))@*)", section->kind, section->name, section->file,
                      section->line, pack_columns(section->columns), section->event_types,
                      section->instances, &entries, pack_file_values(section)));
    return g_variant_get_data_as_bytes(packed);
}

struct section *section_unpack(GBytes *bytes)
{
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_TYPE), bytes, false));
    g_autoptr(GVariantIter) entries = NULL;
    g_autoptr(GVariantIter) file_values = NULL;
    const char *kind, *name, *file, *event_types, *instances, *key, *value;
    GVariant *columns;
    int line;

    g_variant_get(packed, "(&s&s^&ayi@*&s&sa(ssi(iib))a(sayb))", &kind, &name, &file, &line,
                  &columns, &event_types, &instances, &entries, &file_values);
    struct section *section = section_new(kind, name, file, line);
    section->columns = unpack_columns(columns);
    section->event_types = g_intern_string(event_types);
    section->instances = g_intern_string(instances);
    while (g_variant_iter_next(entries, "(&s&si@*)", &key, &value, &line, &columns))
        section_add(section, key, value, line)->columns = unpack_columns(columns);
    unpack_file_values(section, file_values);
    return section;
}
