#include "otlp/options.h"

#define NO_BREAK_SPACE "\u00a0"
#define DEFAULT_LABELS                                                                             \
    "team, environment=deployment.environment.name, environment=deployment.environment"

// clang-format off
static const sb_option declared[] = {
    {"labels", SB_OPT_TEXT, .fallback = DEFAULT_LABELS, .help = "Attributes of resources, spans and log records to keep, each as ATTRIBUTE or LABEL=ATTRIBUTE."},
    {"tool_arguments", SB_OPT_BOOL, .fallback = "false", .help = "Whether a tool's arguments are kept as its input."},
    {"cached_tokens", SB_OPT_CHOICE, SB_OPT_FAMILY, .choices = "included|separate", .help = "Whether the input count of a service or scope holds its cached tokens."},
    {0},
};
// clang-format on

/* Returns NULL, or why the item is bad. */
static const char *add_label(struct options *options, const char *item)
{
    g_auto(GStrv) sides = g_strsplit(item, "=", 2);
    const char *name = g_strstrip(sides[0]);
    const char *attribute = sides[1] ? g_strstrip(sides[1]) : name;

    if (!*name || !*attribute || strpbrk(name, " \t") || strpbrk(attribute, " \t="))
        return "expected ATTRIBUTE or LABEL=ATTRIBUTE, with commas between";
    if (strcasestr(attribute, "email"))
        return "e-mail addresses are never kept; choose an attribute such as user.id";
    if (options->label_count == OPTIONS_MAX_LABELS)
        return "there are more than the limit of 16";
    options->label_lengths |= UINT64_C(1) << strlen(attribute) % 64;
    options->labels[options->label_count++] = (struct label_rule){
        sb_str_of(g_string_chunk_insert(options->text, name)),
        sb_str_of(g_string_chunk_insert(options->text, attribute)),
    };
    return NULL;
}

static bool read_labels(struct options *options, const struct section *section, GError **error)
{
    g_autoptr(GString) list = g_string_new(settings_get(options->settings, "labels").text.ptr);

    g_string_replace(list, NO_BREAK_SPACE, " ", 0);
    g_auto(GStrv) items = g_strsplit(list->str, ",", -1);
    for (char **item = items; *item; item++) {
        const char *cause = *g_strstrip(*item) ? add_label(options, *item) : NULL;

        if (cause)
            return section_error(section, "labels", error, "labels: found \"%s\", %s", *item,
                                 cause);
    }
    return true;
}

struct options *options_load(const struct config *config, GError **error)
{
    const struct section *section = config_section(config, "otlp");
    struct options *options = g_new0(struct options, 1);

    options->references = 1;
    options->text = g_string_chunk_new(256);
    options->settings = settings_read(section, declared, error);
    if (!options->settings || !read_labels(options, section, error)) {
        options_unref(options);
        return NULL;
    }
    options->tool_arguments = settings_get(options->settings, "tool_arguments").integer;
    return options;
}

struct options *options_ref(struct options *options)
{
    options->references++;
    return options;
}

void options_unref(struct options *options)
{
    if (--options->references > 0)
        return;
    settings_free(options->settings);
    g_string_chunk_free(options->text);
    g_free(options);
}

enum cache_convention options_cache_convention(const struct options *options, sb_str source)
{
    for (size_t i = 0; source.len > 0; i++) {
        const char *name;
        sb_value value = settings_at(options->settings, "cached_tokens", i, &name);

        if (value.kind == SB_VALUE_NULL)
            break;
        if (strlen(name) == source.len && g_ascii_strncasecmp(name, source.ptr, source.len) == 0)
            return (enum cache_convention)value.integer;
    }
    return CACHE_BY_DIALECT;
}
