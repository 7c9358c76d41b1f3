#include "cli/cli.h"
#include "supervise/child.h"

#include <signalbus/text.h>
#include <stdio.h>

static gboolean as_json;

struct described_option {
    const char *name;
    const char *type;
    guint32 flags;
    const char *fallback;
    const char *help;
};

static GVariant *describe(const char *use, GError **error)
{
    struct section *section = section_new("plugin", "NAME", "command line", 1);
    g_autoptr(GString) reply = g_string_new(NULL);

    section_add(section, "use", use, 1);
    struct spec *spec = spec_load(section, error);
    bool ok = spec && child_inspect(spec, JOB_DESCRIBE, reply, error);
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

static void add_member(GString *json, const char *before, const char *text)
{
    sb_text_puts(json, before);
    sb_text_quote(json, sb_str_of(text));
}

static void print_json(const char *name, const char *help, const char *abi, GVariantIter *options)
{
    g_autoptr(GString) json = g_string_new(NULL);
    struct described_option option;

    add_member(json, "{\"name\":", name);
    add_member(json, ",\"help\":", help);
    add_member(json, ",\"abi\":", abi);
    sb_text_puts(json, ",\"options\":[");
    for (bool first = true; next_option(options, &option); first = false) {
        add_member(json, first ? "{\"name\":" : ",{\"name\":", option.name);
        add_member(json, ",\"type\":", option.type);
        add_member(json, ",\"default\":", option.fallback);
        add_member(json, ",\"help\":", option.help);
        sb_text_puts(json, option.flags & SB_OPT_REQUIRED ? ",\"required\":true}"
                                                          : ",\"required\":false}");
    }
    printf("%s]}\n", json->str);
}

static void print_plugin(GVariant *description, bool in_full)
{
    g_autoptr(GVariantIter) options = NULL;
    const char *name, *help;
    guint16 major, minor;

    g_variant_get(description, "(&s&sqqa(ssumss))", &name, &help, &major, &minor, &options);
    g_autofree char *abi = g_strdup_printf("%u.%u", major, minor);
    if (as_json) {
        print_json(name, help, abi, options);
    } else if (in_full) {
        printf("%s (ABI %s)\n%s\n\nOptions:\n", name, abi, help);
        print_options(options);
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
        g_autoptr(GVariant) description = describe(*name, &error);

        if (description)
            print_plugin(description, named);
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
