#include "worker/spec.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/paths.h"
#include "common/suggest.h"
#include "config/config.h"
#include "config/plugin_files.h"
#include "worker/environment.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

enum {
    LONGEST_NAME = 100,
    LEAST_MEMORY_LIMIT = 1 << 22,
    LARGEST_IMAGE = 1 << 30
};

/* In the order of the key's choices. */
enum {
    ISOLATION_PROCESS,
    ISOLATION_THREAD,
    ISOLATION_SANDBOX,
};

// clang-format off
const sb_option instance_options[] = {
    {"use", SB_OPT_TEXT, .help = "A bundled plugin's name, or the path of a .so; by default NAME."},
    {"when", SB_OPT_TEXT, .help = "A filter: only matching events are delivered."},
    {"timeout", SB_OPT_DURATION, .fallback = "30s", .help = "The longest that one callback may take."},
    {"isolation", SB_OPT_CHOICE, .fallback = "process", .choices = "process|thread|sandbox",
     .help = "A sandbox is a process with few rights. A thread is for trusted plugins: its crash or hang is the host's."},
    {"env", SB_OPT_TEXT, .help = "Variables of the host's environment that it may read, with commas between."},
    {"memory_limit", SB_OPT_SIZE, .help = "A worker that takes more, with its programs, is started again."},
    {"allow_read", SB_OPT_TEXT, .help = "In a sandbox: more files and folders to read, with commas between."},
    {"allow_write", SB_OPT_TEXT, .help = "In a sandbox: more files and folders to read and write."},
    {"allow_connect", SB_OPT_TEXT, .help = "In a sandbox: ports and sockets to connect to, such as 443, 8125/udp or /run/app.sock."},
    {0},
};
// clang-format on

char **spec_bundled_names(void)
{
    g_autofree char *pattern = paths_bundled("plugins/*.so");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        *strrchr(found.gl_pathv[i], '.') = '\0';
        g_strv_builder_add(names, strrchr(found.gl_pathv[i], '/') + 1);
    }
    globfree(&found);
    return g_strv_builder_end(names);
}

static const char *spec_use(const struct spec *spec)
{
    const char *use = settings_get(spec->settings, "use").text.ptr;

    return use ? use : spec->name;
}

bool spec_check_name(const char *name, GError **error)
{
    if (!name[strspn(name, NAME_CHARACTERS)] && !strchr(".-", *name) &&
        strlen(name) <= LONGEST_NAME)
        return true;
    return error_set(
        error,
        "expected a name of up to %d letters, digits, _, - and . that starts with neither - nor .",
        LONGEST_NAME);
}

bool spec_is_host_key(const char *name)
{
    for (const sb_option *own = instance_options; own->name; own++) {
        if (g_ascii_strcasecmp(own->name, name) == 0)
            return true;
    }
    return false;
}

static bool read_isolation(struct spec *spec, GError **error)
{
    int64_t isolation = settings_get(spec->settings, "isolation").integer;

    spec->threaded = isolation == ISOLATION_THREAD;
    spec->sandboxed = isolation == ISOLATION_SANDBOX;
    /* Whoever wrote one believes the plugin to be confined. */
    for (const sb_option *own = instance_options; !spec->sandboxed && own->name; own++) {
        if (g_str_has_prefix(own->name, "allow_") && section_find(spec->section, own->name))
            return section_error(spec->section, own->name, error,
                                 "column 1 of the key: %s needs isolation = sandbox", own->name);
    }
    spec->environment = environment_for(spec->section, !spec->sandboxed);
    return true;
}

static bool read_memory_limit(struct spec *spec, GError **error)
{
    sb_value limit = settings_get(spec->settings, "memory_limit");

    spec->memory_limit = (uint64_t)limit.integer;
    if (limit.kind == SB_VALUE_NULL)
        return true;
    if (spec->threaded)
        return section_error(spec->section, "memory_limit", error,
                             "memory_limit: a thread shares the host's memory; use another "
                             "isolation");
    if (limit.integer < LEAST_MEMORY_LIMIT)
        return section_error(spec->section, "memory_limit", error,
                             "memory_limit: expected 4MiB or more, with its unit");
    return true;
}

static bool read_section(struct spec *spec, GError **error)
{
    g_autoptr(GError) cause = NULL;

    spec->name = spec->section->name;
    if (!spec_check_name(spec->name, &cause))
        return section_error(spec->section, NULL, error, "%s; a path goes in \"use\"",
                             cause->message);
    if (!(spec->settings = settings_read_some(spec->section, instance_options, error)))
        return false;
    if (!read_isolation(spec, error) || !read_memory_limit(spec, error))
        return false;
    spec->timeout_ms = settings_get(spec->settings, "timeout").integer;
    if (spec->timeout_ms == 0)
        return section_error(spec->section, "timeout", error, "timeout: expected more than 0");

    spec->path = plugin_file_path(spec->section, spec_use(spec));
    return true;
}

struct spec *spec_new(const struct section *section, GError **error)
{
    g_autoptr(GBytes) packed = section_pack(section);
    struct spec *spec = g_new(struct spec, 1);

    *spec = (struct spec){section_unpack(packed), .image_fd = -1};
    if (!read_section(spec, error))
        g_clear_pointer(&spec, spec_free);
    return spec;
}

static bool copy_image(struct spec *spec, GError **error)
{
    AUTO_FD fd = config_open_trusted(spec->path, error);
    struct stat info;

    if (fd < 0)
        return false;
    if (fstat(fd, &info) != 0 || info.st_size > LARGEST_IMAGE)
        return error_set(error, "%s is larger than the limit of 1 GiB", spec->path);
    size_t size = (size_t)info.st_size;
    g_autofree char *bytes = g_try_malloc(size + 1);
    if (!bytes || !io_read(fd, bytes, size) ||
        (spec->image_fd = memfd_create(spec->name, MFD_CLOEXEC)) < 0 ||
        !io_write(spec->image_fd, bytes, size))
        return error_set_errno(error, "cannot copy %s", spec->path);
    spec->digest = hash_128(bytes, size, 0);
    return true;
}

/* In a section without `use`, a key whose value is a bundled plugin. */
static const char *find_misspelt_use(const struct section *section, char **names)
{
    for (guint i = 0; !section_find(section, "use") && i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        if (g_strv_contains((const char *const *)names, entry->value) &&
            !g_str_equal(entry->key, entry->value))
            return entry->key;
    }
    return NULL;
}

static void explain_missing(const struct spec *spec, const GError *cause, GError **error)
{
    g_autoptr(GError) left_out = NULL;

    if (!paths_check_built(spec->path, &left_out)) {
        section_error(spec->section, "use", error, "%s", left_out->message);
        return;
    }
    if (!plugin_file_is_bundled(spec_use(spec)) || cause->code != ENOENT) {
        section_error(spec->section, "use", error, "%s%s", cause->message,
                      cause->code == ENOENT ? "; expected a plugin's .so there" : "");
        return;
    }
    g_auto(GStrv) names = spec_bundled_names();
    const char *misspelt = find_misspelt_use(spec->section, names);

    if (misspelt) {
        section_error(spec->section, misspelt, error,
                      "column 1 of the key: no bundled plugin is named \"%s\"; did you mean "
                      "\"use\" for \"%s\"?",
                      spec->name, misspelt);
        return;
    }
    g_autofree char *advice = suggest_advice(spec_use(spec), (const char *const *)names);
    section_error(spec->section, "use", error,
                  "no bundled plugin is named \"%s\"; %s; or set \"use\" to the path of a .so",
                  spec_use(spec), advice);
}

bool spec_load_image(struct spec *spec, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (copy_image(spec, &cause))
        return true;
    io_close(&spec->image_fd);
    explain_missing(spec, cause, error);
    return false;
}

struct spec *spec_load(const struct section *section, GError **error)
{
    struct spec *spec = spec_new(section, error);

    if (spec && !spec_load_image(spec, error))
        g_clear_pointer(&spec, spec_free);
    return spec;
}

void spec_free(struct spec *spec)
{
    if (!spec)
        return;
    if (!spec->image_is_pinned)
        io_close(&spec->image_fd);
    section_free(spec->section);
    settings_free(spec->settings);
    g_strfreev(spec->environment);
    g_free(spec->path);
    g_free(spec);
}

void spec_pin_image(struct spec *spec)
{
    static GHashTable *pinned;
    g_autoptr(GBytes) digest = g_bytes_new(&spec->digest, sizeof spec->digest);

    if (spec->image_is_pinned || spec->image_fd < 0)
        return;
    if (!pinned)
        pinned = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    int fd = GPOINTER_TO_INT(g_hash_table_lookup(pinned, digest));
    if (fd) {
        io_close(&spec->image_fd);
        spec->image_fd = fd;
    } else {
        g_hash_table_insert(pinned, g_steal_pointer(&digest), GINT_TO_POINTER(spec->image_fd));
    }
    spec->image_is_pinned = true;
}

bool spec_equal(const struct spec *a, const struct spec *b)
{
    return section_equal(a->section, b->section) && a->timezone == b->timezone &&
           g_strv_equal((const char *const *)a->environment, (const char *const *)b->environment) &&
           memcmp(&a->digest, &b->digest, sizeof a->digest) == 0;
}

uint64_t spec_identity(const struct spec *spec)
{
    const GPtrArray *entries = spec->section->entries;
    uint64_t sum = hash_64(spec_use(spec), strlen(spec_use(spec)), 0);

    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        g_autofree char *key = g_ascii_strdown(entry->key, -1);

        if (!g_str_equal(key, "use"))
            sum += hash_64(entry->value, strlen(entry->value), hash_64(key, strlen(key), 0));
    }
    return sum;
}
