#include "config/env_file.h"

#include "base/bom.h"
#include "base/error.h"
#include "base/log.h"
#include "config/trusted.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

enum {
    MOST_KIB = 1024
};

/* Each of these appends a part of a value, and returns what follows it. */

static const char *read_single_quoted(GString *value, const char *at)
{
    const char *close = strchr(at, '\'');

    if (!close)
        return NULL;
    g_string_append_len(value, at, close - at);
    return close + 1;
}

static const char *read_double_quoted(GString *value, const char *at)
{
    for (; *at && *at != '"'; at++) {
        bool is_escape = at[0] == '\\' && at[1] && strchr("\"\\`$\n", at[1]);

        if (is_escape)
            at++;
        if (!is_escape || *at != '\n')
            g_string_append_c(value, *at);
    }
    return *at ? at + 1 : NULL;
}

/* Quotes and # are ordinary characters here. */
static const char *read_unquoted(GString *value, const char *at)
{
    size_t without_blanks = value->len;

    for (; *at && !strchr(LINE_ENDS, *at); at++) {
        bool is_escape = at[0] == '\\' && at[1];

        if (is_escape)
            at++;
        else if (*at == '\\')
            continue;
        if (!strchr(LINE_ENDS, *at))
            g_string_append_c(value, *at);
        if (is_escape || !strchr(BLANKS, *at))
            without_blanks = value->len;
    }
    g_string_truncate(value, without_blanks);
    return at;
}

/* NULL if a quote is not closed. */
static const char *read_value(GString *value, const char *at)
{
    while (at) {
        at += strspn(at, BLANKS);
        if (*at != '\'' && *at != '"')
            return read_unquoted(value, at);
        at = *at == '"' ? read_double_quoted(value, at + 1) : read_single_quoted(value, at + 1);
    }
    return NULL;
}

static int line_of(const char *text, const char *at)
{
    int line = 1;

    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* NULL if it is a variable's name. */
static const char *advice_on_name(const char *name)
{
    if (g_str_has_prefix(name, "export "))
        return "remove the word export";
    if (g_str_has_prefix(name, BYTE_ORDER_MARK))
        return "save the file as UTF-8 without a byte order mark";
    if (!*name || g_ascii_isdigit(*name) ||
        name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        return "expected NAME=value, with a name of letters, digits and _";
    return NULL;
}

static bool ends_in_comment(const char *start, const char *end)
{
    g_autofree char *line = g_strndup(start, (size_t)(end - start));

    return g_regex_match_simple("\\s#[^'\"]*$", line, 0, 0);
}

struct reader {
    const char *path;
    const char *text;
    GHashTable *variables;
    bool logs_slips;
};

static void log_slip(const struct reader *reader, const char *at, const char *effect,
                     const char *advice)
{
    if (reader->logs_slips)
        log_line("%s:%d: systemd %s; %s", reader->path, line_of(reader->text, at), effect, advice);
}

/* Returns the line's end, or NULL if a quote is not closed. */
static const char *read_line(const struct reader *reader, const char *start)
{
    g_autofree char *name = g_strndup(start, strcspn(start, "=" LINE_ENDS));
    g_autoptr(GString) value = g_string_new(NULL);
    const char *end = start + strlen(name);
    const char *advice = *end == '=' ? advice_on_name(g_strchomp(name)) : "expected NAME=value";

    if (*end == '=')
        end = read_value(value, end + 1);
    if (advice)
        log_slip(reader, start, "ignores this line", advice);
    else
        g_hash_table_insert(reader->variables, g_strdup(name), g_strdup(value->str));
    if (!advice && end && ends_in_comment(start, end))
        log_slip(reader, start, "takes the # and what follows as part of the value",
                 "give a comment its own line");
    return end;
}

/* Names and values. Of two lines for a name, the later counts. */
static GHashTable *read_variables(const char *path, bool logs_slips, GError **error)
{
    g_autofree char *text = config_read_trusted(path, MOST_KIB, error);
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct reader reader = {path, text, variables, logs_slips};

    if (!text)
        return NULL;
    for (const char *at = text; *(at += strspn(at, BLANKS LINE_ENDS));) {
        const char *end = strchr("#;", *at) ? at + strcspn(at, LINE_ENDS) : read_line(&reader, at);

        if (!end) {
            error_set(error, "%s:%d: a quote is not closed", path, line_of(text, at));
            return NULL;
        }
        at = end;
    }
    return g_steal_pointer(&variables);
}

static void set_variables(GHashTable *variables, bool overwrite)
{
    g_autoptr(GList) names = g_hash_table_get_keys(variables);

    for (const GList *name = names; name; name = name->next)
        g_setenv(name->data, g_hash_table_lookup(variables, name->data), overwrite);
}

bool env_file_apply(const char *path, GError **error)
{
    g_autoptr(GHashTable) variables = read_variables(path, true, error);

    if (variables)
        set_variables(variables, true);
    return variables != NULL;
}

void env_file_fill_in(const char *path)
{
    g_autoptr(GHashTable) variables = read_variables(path, false, NULL);

    if (variables)
        set_variables(variables, false);
}
