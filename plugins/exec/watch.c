#include "watch.h"

#include "common/command_words.h"

#include <stdbool.h>

/* What a program writes changes all the time, and is no reason to replace it. */
static bool is_output(const char *before, const char *word)
{
    return g_str_has_suffix(before, ">") ||
           g_regex_match_simple("\\.(log|out|txt|csv|jsonl|ndjson|db|sqlite3?)$", word, G_REGEX_RAW,
                                0);
}

/* Links are left out, since they may lead in a circle. */
static bool is_python_package(const char *path)
{
    g_autofree char *mark = g_build_filename(path, "__init__.py", NULL);

    return g_file_test(mark, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static void watch_python_modules(const sb_host *host, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (g_str_has_suffix(name, ".py"))
            host->watch_code(host, path);
        else if (is_python_package(path))
            watch_python_modules(host, path);
    }
}

/* The host ignores what is no file. */
static void watch_file(const sb_host *host, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    host->watch_code(host, path);
    if (g_str_has_suffix(path, ".py") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        watch_python_modules(host, folder);
}

/* As in: python3 -m handlers.audit */
static bool is_python_module(const char *folder, const char *before, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "."));
    g_autofree char *package = g_build_filename(folder, name, NULL);
    g_autofree char *script = g_strconcat(package, ".py", NULL);

    return g_str_equal(before, "-m") &&
           (is_python_package(package) || g_file_test(script, G_FILE_TEST_IS_REGULAR));
}

static void watch_words(const sb_host *host, const char *folder, char **words)
{
    for (size_t i = 0; words[i]; i++) {
        const char *before = i > 0 ? words[i - 1] : "";
        g_autofree char *path = command_path_from(folder, words[i]);

        if (is_python_module(folder, before, words[i]))
            watch_python_modules(host, folder);
        else if (!is_output(before, words[i]))
            watch_file(host, path);
    }
}

void watch_command(const sb_host *host, const struct command *command)
{
    g_auto(GStrv) words = command_words(command->arguments + 1);

    watch_file(host, command->program);
    watch_words(host, command->folder, words);
}
