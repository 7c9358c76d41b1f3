#include "base/error.h"
#include "base/paths.h"
#include "cli/cli.h"
#include "common/suggest.h"
#include "worker/spec.h"

#include <stdio.h>
#include <sys/stat.h>

/* A new plugin gets its own copy of what it builds against, so that it needs nothing installed. */
struct language {
    const char *name;    /* Of its folder in template/. */
    const char *library; /* A bundled folder, and the name of its copy. */
    const char *library_copy;
    const char *main_file; /* NULL for NAME.c. */
};

static const struct language languages[] = {
    {"c", "include", "include", NULL},
    {"python", "template/python-package", "signalbus", "handlers.py"},
    {"rust", "include", "include", "src/lib.rs"},
};

/* What stands for @NAME@ and @SIGNALBUS@ in the template. */
struct blanks {
    const char *name;
    const char *program;
};

static char *language_option;

static bool copy_file(const char *from, const char *to, const struct blanks *blanks, GError **error)
{
    g_autofree char *content = NULL;

    if (!g_file_get_contents(from, &content, NULL, error))
        return false;
    g_autoptr(GString) text = g_string_new(content);
    g_string_replace(text, "@NAME@", blanks->name, 0);
    g_string_replace(text, "@SIGNALBUS@", blanks->program, 0);
    return g_file_set_contents_full(to, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static bool copy_folder(const char *source, const char *target, const struct blanks *blanks,
                        GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(source, 0, error);

    if (!listing)
        return false;
    if (g_mkdir_with_parents(target, 0777) != 0)
        return error_set_errno(error, "cannot make %s", target);
    for (const char *file; (file = g_dir_read_name(listing));) {
        g_autofree char *from = g_build_filename(source, file, NULL);
        g_autofree char *to = g_str_equal(file, "plugin.c")
                                  ? g_strdup_printf("%s/%s.c", target, blanks->name)
                                  : g_build_filename(target, file, NULL);
        bool ok = g_file_test(from, G_FILE_TEST_IS_DIR) ? copy_folder(from, to, blanks, error)
                                                        : copy_file(from, to, blanks, error);

        if (!ok)
            return false;
    }
    return true;
}

/* How the new Makefile runs this binary: by name if the PATH leads here, and else by its path. */
static char *name_own_program(void)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *found = g_find_program_in_path("signalbus");
    g_autofree char *real = found ? realpath(found, NULL) : NULL;

    return g_strdup(!own || g_strcmp0(own, real) == 0 ? "signalbus" : own);
}

static bool make_plugin(const char *folder, const char *name, const struct language *language,
                        GError **error)
{
    g_autofree char *program = name_own_program();
    g_autofree char *templates = paths_bundled("template");
    g_autofree char *common = g_build_filename(templates, "common", NULL);
    g_autofree char *own = g_build_filename(templates, language->name, NULL);
    g_autofree char *library = paths_bundled(language->library);
    g_autofree char *library_copy = g_build_filename(folder, language->library_copy, NULL);
    const struct blanks blanks = {name, program};

    if (!spec_check_name(name, error))
        return false;
    if (mkdir(folder, 0777) != 0)
        return error_set_errno(error, "cannot make %s", folder);
    return copy_folder(common, folder, &blanks, error) &&
           copy_folder(own, folder, &blanks, error) &&
           copy_folder(library, library_copy, &blanks, error);
}

static const struct language *find_language(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(languages) + 1] = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (g_ascii_strcasecmp(languages[i].name, name) == 0)
            return &languages[i];
        names[i] = languages[i].name;
    }
    g_autofree char *advice = suggest_advice(name, names);
    error_set(error, "--language: found \"%s\"; %s", name, advice);
    return NULL;
}

static int run_new_plugin(const struct invocation *invocation)
{
    const char *folder = invocation->operands[0];
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *c_file = g_strconcat(name, ".c", NULL);
    g_autoptr(GError) error = NULL;
    const struct language *language =
        find_language(language_option ? language_option : "c", &error);

    if (!language || !make_plugin(folder, name, language, &error))
        return cli_fail(EXIT_USAGE, error);
    g_autofree char *quoted = g_shell_quote(folder);
    printf("Made %s, with the handler in %s. To build and test it:\n\n"
           "    cd %s && make test\n",
           folder, language->main_file ? language->main_file : c_file,
           g_str_equal(folder, name) ? folder : quoted);
    return EXIT_DONE;
}

const struct command command_new_plugin = {
    .name = "new-plugin",
    .operands = "NAME",
    .summary = "Starts a plugin in a new folder, with a test that passes.",
    .run = run_new_plugin,
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const GOptionEntry[]){
            {"language", 'l', 0, G_OPTION_ARG_STRING, &language_option,
             "c (the default), python or rust", "LANGUAGE"},
            {0},
        },
};
