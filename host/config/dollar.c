#include "config/dollar.h"

#include "base/error.h"
#include "base/log.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* As in `sh -c "echo $HOME"`. */
static bool starts_shell_code(const char *at)
{
    if (!g_str_has_prefix(at, " -"))
        return false;
    size_t len = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz");
    return len > 0 && at[1 + len] == 'c' && at[2 + len] == ' ';
}

/* A word in capitals is taken for a variable even if it is not set, as where a config is checked
 * outside the daemon's environment. */
static bool is_variable(const char *name, bool is_whole_word)
{
    g_autofree char *capitals = g_ascii_strup(name, -1);

    if (strlen(name) < 2 || g_ascii_isdigit(*name))
        return false;
    return g_getenv(name) || (is_whole_word && g_str_equal(name, capitals));
}

/* The first such name, or NULL. What a shell or another language will read is passed over. */
static char *find_name(const char *typed)
{
    for (const char *at = typed; *at && !starts_shell_code(at); at++) {
        bool starts_word = at == typed || !g_ascii_isalnum(at[-1]);
        const char *quote = *at == '\'' && starts_word ? strchr(at + 1, '\'') : NULL;

        if (quote)
            at = quote;
        if (*at != '$')
            continue;
        g_autofree char *name = g_strndup(at + 1, strspn(at + 1, NAME_LETTERS));
        if (is_variable(name, starts_word))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* A name that is not set may be part of a password, and is not shown. */
static char *advice_on(const char *name)
{
    const char *shown = g_getenv(name) ? name : "NAME";

    return g_strdup_printf("$%s stays as it is typed; write ${%s} to read the environment", shown,
                           shown);
}

/* The ways of a shell and of other programs. Taken as typed, such a token is easy to guess. */
static bool seems_to_read_file(const char *typed)
{
    return g_regex_match_simple("(^|\\s)((\\$\\(|`)(cat |<|file:)|\\$file:|\\{file:|\\$__file\\{)",
                                typed, G_REGEX_RAW, 0);
}

bool dollar_check(const sb_option *option, const char *typed, GError **error)
{
    bool may_be_meant = option->type == SB_OPT_TEXT && !(option->flags & SB_OPT_SECRET);
    g_autofree char *name = may_be_meant ? NULL : find_name(typed);

    if (!may_be_meant && seems_to_read_file(typed))
        return error_set(error, "this reads no file; write ${file:PATH}");
    if (!name || !g_getenv(name))
        return true;
    g_autofree char *advice = advice_on(name);
    return error_set(error, "%s", advice);
}

void dollar_warn(const struct section *section)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];
        g_autofree char *name = find_name(entry->value);
        g_autofree char *advice = name ? advice_on(name) : NULL;

        if (advice)
            log_line("%s:%d: %s: %s", section->file, entry->line, entry->key, advice);
    }
}
