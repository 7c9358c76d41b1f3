#include "config/section.h"

#include "base/error.h"

/* A file's name need not be UTF-8, so it travels as bytes. */
#define PACKED_TYPE "(ssayissa(ssi))"

static void entry_free(void *data)
{
    struct entry *entry = data;

    g_free(entry->key);
    g_free(entry->value);
    g_free(entry);
}

struct section *section_new(const char *kind, const char *name, const char *file, int line)
{
    struct section section = {g_ascii_strdown(kind, -1),
                              g_strdup(name),
                              g_strdup(file),
                              line,
                              g_ptr_array_new_with_free_func(entry_free),
                              "",
                              ""};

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
    g_free(section);
}

void section_add(struct section *section, const char *key, const char *value, int line)
{
    struct entry entry = {g_strdup(key), g_strdup(value), line};

    g_ptr_array_add(section->entries, g_memdup2(&entry, sizeof entry));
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

bool section_error(const struct section *section, const char *key, GError **error,
                   const char *format, ...)
{
    const struct entry *entry = key ? section_find(section, key) : NULL;
    va_list args;

    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(error, "%s:%d: [%s%s%s]: %s", section->file,
                     entry ? entry->line : section->line, section->kind, *section->name ? " " : "",
                     section->name, message);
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
    return true;
}

GBytes *section_pack(const struct section *section)
{
    GVariantBuilder entries;

    g_variant_builder_init(&entries, G_VARIANT_TYPE("a(ssi)"));
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        g_variant_builder_add(&entries, "(ssi)", entry->key, entry->value, entry->line);
    }
    g_autoptr(GVariant) packed = g_variant_ref_sink(
        g_variant_new("(ss^ayissa(ssi))", section->kind, section->name, section->file,
                      section->line, section->event_types, section->instances, &entries));
    return g_variant_get_data_as_bytes(packed);
}

struct section *section_unpack(GBytes *bytes)
{
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_TYPE), bytes, false));
    g_autoptr(GVariantIter) entries = NULL;
    const char *kind, *name, *file, *event_types, *instances, *key, *value;
    int line;

    g_variant_get(packed, "(&s&s^&ayi&s&sa(ssi))", &kind, &name, &file, &line, &event_types,
                  &instances, &entries);
    struct section *section = section_new(kind, name, file, line);
    section->event_types = g_intern_string(event_types);
    section->instances = g_intern_string(instances);
    while (g_variant_iter_next(entries, "(&s&si)", &key, &value, &line))
        section_add(section, key, value, line);
    return section;
}
