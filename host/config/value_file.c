#include "config/value_file.h"

#include "base/bom.h"
#include "base/error.h"
#include "base/log.h"
#include "config/private.h"
#include "config/trusted.h"

#include <errno.h>

enum {
    MOST_KIB = 64
};

/* NULL if several lines are not blank, and "" if none is. */
static char *find_only_line(const char *text)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    const char *found = "";

    for (char **line = lines; *line; line++) {
        if (!(*line)[strspn(*line, " \t")])
            continue;
        if (*found)
            return NULL;
        found = *line;
    }
    return g_strdup(found);
}

static char *without_last_line_end(const char *text)
{
    size_t len = strlen(text);

    if (g_str_has_suffix(text, "\n"))
        len -= g_str_has_suffix(text, "\r\n") ? 2 : 1;
    return g_strndup(text, len);
}

static char *find_value(const char *text, const char *path)
{
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    char *line = find_only_line(text);

    if (!line)
        return without_last_line_end(text);
    /* It may be part of a password, or a slip that nobody can see. */
    if (*line && (g_ascii_isspace(*line) || g_ascii_isspace(line[strlen(line) - 1])))
        log_line("%s starts or ends with a space, which is kept as part of the value", path);
    return line;
}

char *value_file_read(const char *path, const char *fallback, GError **error)
{
    GError *cause = NULL;
    g_autofree char *text = config_read_trusted(path, MOST_KIB, &cause);

    private_add_path(path);
    if (!text && !(fallback && cause->code == ENOENT)) {
        g_propagate_error(error, cause);
        return NULL;
    }
    g_clear_error(&cause);
    g_autofree char *value = find_value(text ? text : "", path);
    if (*value)
        return g_steal_pointer(&value);
    /* Most likely it is being written, and a token of "" must not take the old one's place. */
    if (!fallback)
        error_set(error, "%s is empty", path);
    return g_strdup(fallback);
}
