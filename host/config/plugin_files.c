#include "config/plugin_files.h"

#include "base/elf.h"
#include "base/io.h"
#include "base/paths.h"
#include "config/settings.h"
#include "event/declared.h"

#include <fcntl.h>
#include <glob.h>
#include <signalbus/plugin.h>

bool plugin_file_is_bundled(const char *use)
{
    return !strchr(use, '/') && !g_str_has_suffix(use, ".so");
}

char *plugin_file_path(const struct section *section, const char *use)
{
    g_autofree char *bundled = g_strdup_printf("plugins/%s.so", use);

    return plugin_file_is_bundled(use) ? paths_bundled(bundled) : section_path(section, use);
}

char *plugin_file_event_types(const char *path)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GBytes) section = elf_read_section(fd, SB_EVENT_TYPES_SECTION, DECLARED_MOST_BYTES);
    size_t size = 0;
    const char *bytes = section ? g_bytes_get_data(section, &size) : NULL;
    GString *text = g_string_sized_new(size);

    /* Each declaration ends with a NUL, and the linker may pad with more. */
    for (size_t i = 0; i < size; i++)
        g_string_append_c(text, bytes[i] ? bytes[i] : '\n');
    return g_string_free(text, false);
}

/* What is wrong with a file is for its own worker to say. */
static void add_file(GString *all, const char *path)
{
    g_autofree char *text = plugin_file_event_types(path);

    if (*text && declared_check(text, NULL))
        g_string_append(all, text);
}

static void add_bundled(GString *all)
{
    g_autofree char *pattern = paths_bundled("plugins/*.so");
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_file(all, found.gl_pathv[i]);
    globfree(&found);
}

static void add_configured(GString *all, const struct section *section)
{
    static const sb_option options[] = {{"use"}, {0}};
    struct settings *settings = settings_read_some(section, options, NULL);
    const char *use = settings ? settings_get(settings, "use").text.ptr : NULL;

    if (!use)
        use = section->name;
    if (!plugin_file_is_bundled(use)) {
        g_autofree char *path = plugin_file_path(section, use);

        add_file(all, path);
    }
    settings_free(settings);
}

const char *plugin_files_event_types(const GPtrArray *sections)
{
    g_autoptr(GString) all = g_string_new(NULL);

    add_bundled(all);
    for (guint i = 0; sections && i < sections->len; i++)
        add_configured(all, sections->pdata[i]);
    return g_intern_string(all->str);
}
