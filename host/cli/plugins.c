#include "cli/cli.h"
#include "common/json_writer.h"
#include "config/plugin_files.h"
#include "event/declared.h"
#include "supervise/child.h"

#include <stdio.h>

static gboolean as_json;

struct described_option {
    const char *name;
    const char *type;
    guint32 flags;
    const char *fallback;
    const char *help;
};

static GVariant *describe(const char *use, char **event_types, GError **error)
{
    struct section *section = section_new("plugin", "NAME", "command line", 1);
    g_autoptr(GString) reply = g_string_new(NULL);

    section_add(section, "use", use, 1);
    struct spec *spec = spec_load(section, error);
    bool ok =
        spec && child_run_errand(spec, (struct errand){JOB_DESCRIBE, .description = reply}, error);
    if (ok)
        *event_types = plugin_file_event_types(spec->path);
    spec_free(spec);
    section_free(section);
    if (!ok) {
        /* There is no INI line to point at. */
        char *cause = strstr((*error)->message, "]: ");

        if (cause)
            memmove((*error)->message, cause + 3, strlen(cause + 3) + 1);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_bytes_new(reply->str, reply->len);
    return g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE(DESCRIPTION_TYPE), bytes, false));
}

static bool next_option(GVariantIter *options, struct described_option *option)
{
    return g_variant_iter_next(options, "(&s&sum&s&s)", &option->name, &option->type,
                               &option->flags, &option->fallback, &option->help);
}

static void print_options(GVariantIter *options)
{
    struct described_option option;

    while (next_option(options, &option)) {
        printf("  %s%s = <%s>", option.name, option.flags & SB_OPT_FAMILY ? ".NAME" : "",
               option.type);
        if (option.flags & SB_OPT_REQUIRED)
            printf("  (required)");
        if (option.fallback)
            printf("  (default: %s)", option.fallback);
        printf("\n      %s\n", option.help);
    }
    printf("\nEvery plugin also takes use, when, timeout and isolation.\n");
}

static void print_event_type(const char *type, char **fields, void *unused)
{
    g_autofree char *list = g_strjoinv(", ", fields);

    printf("\nIt emits %s%s%s.\n", type, *list ? ", with " : "", list);
}

static void write_event_type(const char *type, char **fields, void *json)
{
    json_put_key(json, sb_str_of(type));
    json_begin_array(json, NULL);
    for (char **field = fields; *field; field++)
        json_put_string(json, NULL, *field);
    json_end_array(json);
}

static void write_options(struct json_writer *json, GVariantIter *options)
{
    struct described_option option;

    json_begin_array(json, "options");
    while (next_option(options, &option)) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", option.name);
        json_put_string(json, "type", option.type);
        json_put_string(json, "default", option.fallback);
        json_put_string(json, "help", option.help);
        json_put_bool(json, "required", option.flags & SB_OPT_REQUIRED);
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_json(const char *name, const char *help, const char *abi, GVariantIter *options,
                       const char *event_types)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct json_writer json = {line};

    json_begin_object(&json, NULL);
    json_put_string(&json, "name", name);
    json_put_string(&json, "help", help);
    json_put_string(&json, "abi", abi);
    write_options(&json, options);
    json_begin_object(&json, "event_types");
    declared_each(event_types, write_event_type, &json);
    json_end_object(&json);
    json_end_object(&json);
    puts(line->str);
}

static void print_plugin(GVariant *description, const char *event_types, bool in_full)
{
    g_autoptr(GVariantIter) options = NULL;
    const char *name, *help;
    guint16 major, minor;

    g_variant_get(description, "(&s&sqqa(ssumss))", &name, &help, &major, &minor, &options);
    g_autofree char *abi = g_strdup_printf("%u.%u", major, minor);
    if (as_json) {
        print_json(name, help, abi, options, event_types);
    } else if (in_full) {
        printf("%s (ABI %s)\n%s\n\nOptions:\n", name, abi, help);
        print_options(options);
        declared_each(event_types, print_event_type, NULL);
    } else {
        printf("%-14s%s\n", name, help);
    }
}

static int run_plugins(const struct invocation *invocation)
{
    bool named = invocation->operands[0] != NULL;
    g_auto(GStrv) names = named ? g_strdupv(invocation->operands) : spec_bundled_names();
    int status = EXIT_DONE;

    for (char **name = names; *name; name++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *event_types = NULL;
        g_autoptr(GVariant) description = describe(*name, &event_types, &error);

        if (description)
            print_plugin(description, event_types, named);
        else
            status = cli_fail(EXIT_USAGE, error);
    }
    return status;
}

const struct command command_plugins = {
    .name = "plugins",
    .operands = "[NAME | FILE.so]",
    .summary = "Lists the bundled plugins, or describes one and its options.",
    .run = run_plugins,
    .most_operands = 1,
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON object for each plugin"},
            {0},
        },
};
