/* The patterns of `follow`: those of the shell, and `**` for any depth of folders. One that
 * names a folder stands for the logs in it, at any depth. */
#ifndef HOST_FOLLOW_PATTERN_H
#define HOST_FOLLOW_PATTERN_H

#include <glib.h>
#include <stdbool.h>

/* The form that the rest take. A `**` that starts a longer name also means any depth. Free it. */
char *pattern_canonical(const char *typed);

/* Both are canonical paths. */
bool pattern_matches(const char *pattern, const char *path);
bool pattern_is_folder_of(const char *pattern, const char *path);

/* Calls `visit` with each folder that exists and may hold a match, and `watch` with
 * each in which such a folder may appear. `**` enters no links and no hidden folders. */
struct pattern_walk {
    void (*visit)(const char *folder, void *data);
    void (*watch)(const char *folder, void *data);
    void *data;
};

void pattern_walk(const char *pattern, const struct pattern_walk *walk);

/* Whether anything that exists now matches it. */
bool pattern_has_match(const char *pattern);

/* False if one of the patterns names `path`, which a plugin writes, or what a
 * rotation makes of it. The plugin would be fed its own output without end. */
bool patterns_check_output(char **patterns, const char *path, GError **error);

#endif
