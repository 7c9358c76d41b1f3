#include "follow/pattern.h"

#include "base/error.h"
#include "session/session.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>

static bool is_any_depth(const char *part)
{
    return g_str_equal(part, "**");
}

char *pattern_canonical(const char *typed)
{
    g_autofree char *plain = g_canonicalize_filename(typed, NULL);
    g_auto(GStrv) parts = g_strsplit(plain, "/", -1);

    for (char **part = parts; *part; part++) {
        if (g_str_has_prefix(*part, "**") && !is_any_depth(*part)) {
            g_autofree char *joined = *part;

            *part = g_strconcat("**/", joined + 1, NULL);
        }
    }
    return g_strjoinv("/", parts);
}

/* The config's own folder is part of a pattern, and may have brackets in its name. */
static bool part_matches(const char *part, const char *name)
{
    return g_str_equal(part, name) || fnmatch(part, name, FNM_PERIOD) == 0;
}

static bool parts_match(char **parts, char **names)
{
    if (!*parts || !*names)
        return !*parts && !*names;
    if (!is_any_depth(*parts))
        return part_matches(*parts, *names) && parts_match(parts + 1, names + 1);
    if (parts_match(parts + 1, names))
        return true;
    return **names != '.' && (parts_match(parts, names + 1) || (!parts[1] && !names[1]));
}

bool pattern_is_folder_of(const char *pattern, const char *path)
{
    return g_str_has_prefix(path, pattern) && path[strlen(pattern)] == '/';
}

bool pattern_matches(const char *pattern, const char *path)
{
    if (pattern_is_folder_of(pattern, path))
        return session_is_log_name(path);
    if (!strstr(pattern, "**") && !strpbrk(pattern, "[\\"))
        return fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0;
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    return parts_match(parts, names);
}

static void walk_from(const char *folder, char **parts, const struct pattern_walk *walk);

static bool may_enter(const char *part, const struct dirent *entry, const char *path)
{
    if (entry->d_type == DT_REG || g_str_equal(entry->d_name, ".") ||
        g_str_equal(entry->d_name, ".."))
        return false;
    if (is_any_depth(part))
        return entry->d_name[0] != '.' && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    return part_matches(part, entry->d_name);
}

static void walk_subfolders(const char *folder, char **parts, const struct pattern_walk *walk)
{
    walk->watch(folder, walk->data);
    DIR *listing = opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);

        if (may_enter(*parts, entry, path) && g_file_test(path, G_FILE_TEST_IS_DIR))
            walk_from(path, is_any_depth(*parts) ? parts : parts + 1, walk);
    }
    if (listing)
        closedir(listing);
}

static void walk_from(const char *folder, char **parts, const struct pattern_walk *walk)
{
    if (!parts[1])
        walk->visit(folder, walk->data);
    else if (is_any_depth(*parts))
        walk_from(folder, parts + 1, walk);
    if (!parts[1] && !is_any_depth(*parts))
        return;
    g_autofree char *named = g_build_filename(folder, *parts, NULL);

    if (strpbrk(*parts, "*?[\\"))
        walk_subfolders(folder, parts, walk);
    else if (g_file_test(named, G_FILE_TEST_IS_DIR))
        walk_from(named, parts + 1, walk);
    else
        walk->watch(folder, walk->data);
}

void pattern_walk(const char *pattern, const struct pattern_walk *walk)
{
    g_auto(GStrv) parts = g_strsplit(pattern + 1, "/", -1);

    if (*parts)
        walk_from("/", parts, walk);
    if (g_file_test(pattern, G_FILE_TEST_IS_DIR))
        walk_from(pattern, (char *[]){"**", "*", NULL}, walk);
}

struct first_match {
    const char *pattern;
    bool is_found;
};

static void look_for_match(const char *folder, void *data)
{
    struct first_match *match = data;
    g_autoptr(GDir) listing = match->is_found ? NULL : g_dir_open(folder, 0, NULL);

    for (const char *name; listing && !match->is_found && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        match->is_found = pattern_matches(match->pattern, path);
    }
}

bool pattern_has_match(const char *pattern)
{
    struct first_match match = {pattern};

    pattern_walk(pattern, &(struct pattern_walk){look_for_match, look_for_match, &match});
    return match.is_found;
}

/* Resolves the links in as much of the path as exists. */
static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);

    if (real || g_str_equal(path, "/"))
        return real;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = resolve(folder);

    return g_build_filename(real_folder, strrchr(path, '/') + 1, NULL);
}

static bool covers(const char *pattern, const char *path)
{
    static const char *const endings[] = {"", ".1", ".1.gz", "-20000101", "-20000101.gz"};

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strconcat(path, endings[i], NULL);

        if (pattern_matches(pattern, name))
            return true;
    }
    return false;
}

bool patterns_check_output(char **patterns, const char *path, GError **error)
{
    if (g_str_equal(path, "-") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *plain_path = g_canonicalize_filename(path, NULL);
    g_autofree char *real_path = resolve(plain_path);

    for (char **pattern = patterns; *pattern; pattern++) {
        g_autofree char *plain = pattern_canonical(*pattern);
        g_autofree char *real = resolve(plain);

        if (covers(plain, plain_path) || covers(real, real_path))
            return error_set(error,
                             "follow in [host] has %s, which would read the plugin's own file %s "
                             "back in; move the file, or narrow the pattern",
                             *pattern, path);
    }
    return true;
}
