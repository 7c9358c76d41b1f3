/* The kernel tells only the plugin what it denied, so the host goes by the plugin's words. */
#include "base/log.h"
#include "sandbox/internal.h"

#define NETWORK_TROUBLE                                                                            \
    "(?i)(n't|not|failed to|unable to) (connect|resolve)|no server available|name resolution|"     \
    "(connect|socket|urlopen).*(permission denied|not permitted|EACCES|EPERM)"
#define DENIAL "(?i)permission denied|not permitted|EACCES|EPERM|unable to open|no usable temporary"
/* Landlock denies a path with EACCES. EPERM comes from the filter of calls, which no key opens. */
#define FINAL_DENIAL "(?i)not permitted|EPERM"
#define PATH_IN_TEXT "(?<=^|[\\s'\"‘(])/[^\\s'\"’:,;)]+"

#define GENERAL_ADVICE                                                                             \
    "if the sandbox is the cause, add the path to allow_read or allow_write, or the port to "      \
    "allow_connect"

enum {
    MOST_TIMES_ADVISED = 5,
    LONGEST_MESSAGE = 4096,
};

/* The last, since a message often starts with the program's own. Free it. */
static char *find_path(const char *message)
{
    g_autoptr(GRegex) regex = g_regex_new(PATH_IN_TEXT, 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GMatchInfo) match = NULL;
    char *path = NULL;

    for (g_regex_match(regex, valid, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(path);
        path = g_match_info_fetch(match, 0);
    }
    return path;
}

static bool is_shared_temporary(const char *path)
{
    return has_match("^/(var/)?tmp/[^/]+$", path);
}

static char *advise_on_network(const struct sandbox *sandbox)
{
    if (sandbox->connections->len == 0)
        return g_strdup("the sandbox allows no connections: add the port to allow_connect");
    return g_strdup_printf("the sandbox allows connections only to %s: add any other port to "
                           "allow_connect",
                           sandbox->connections->str);
}

/* NULL unless the message tells of a denial. Free it. */
static char *advise(const struct sandbox *sandbox, const char *message)
{
    if (has_match(NETWORK_TROUBLE, message))
        return advise_on_network(sandbox);
    if (!has_match(DENIAL, message))
        return NULL;
    if (has_match(FINAL_DENIAL, message))
        return g_strdup("no sandbox may change a file's mode or owner, listen, or signal other "
                        "processes: do without that, or use isolation = process");
    g_autofree char *path = find_path(message);

    if (path && paths_is_private(sandbox, path))
        return g_strdup_printf(
            "the sandbox keeps the config, state and secrets from plugins: add %s "
            "to allow_read only if this one may know all that is in it",
            path);
    if (path && is_shared_temporary(path))
        return g_strdup("the sandbox has a temporary folder of its own: use $TMPDIR, or add the "
                        "path to allow_write");
    if (path)
        return g_strdup_printf("if the sandbox denied it, add %s to allow_read or allow_write",
                               path);
    return g_strdup(GENERAL_ADVICE);
}

void sandbox_add_advice(const struct sandbox *sandbox, GString *fault)
{
    g_autofree char *start = g_strndup(fault->str, LONGEST_MESSAGE);
    g_autofree char *advice = advise(sandbox, start);

    if (advice)
        g_string_append_printf(fault, "; %s", advice);
    /* A program may tell no more than its exit status. */
    else if (sandbox->times_advised == 0 && strstr(start, "status"))
        g_string_append(fault, "; " GENERAL_ADVICE);
}

void sandbox_log_advice(struct sandbox *sandbox, const char *lines)
{
    if (sandbox->times_advised >= MOST_TIMES_ADVISED || !has_match(DENIAL, lines))
        return;
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);

    for (char **line = each; *line && sandbox->times_advised < MOST_TIMES_ADVISED; line++) {
        g_autofree char *advice = strlen(*line) < LONGEST_MESSAGE ? advise(sandbox, *line) : NULL;

        if (!advice)
            continue;
        log_line("plugin %s: %s", sandbox->section->name, advice);
        sandbox->times_advised++;
    }
}
