#include "config/ini.h"

#include "base/bom.h"
#include "base/error.h"

#include <ini.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_LINE = 8192,
    MOST_KEYS = 1000,
    LINE_END_ROOM = 8
};

struct reading {
    FILE *stream;
    const char *file;
    int line;
    GPtrArray *sections;
    struct section *section; /* The one that keys go to. */
    GError *error;
};

static bool refuse(struct reading *reading, const char *cause)
{
    return error_set(&reading->error, "%s:%d: %s", reading->file, reading->line, cause);
}

/* Also drops the no-break spaces that come with text copied from a web page. */
static char *trim(char *text)
{
    while (g_str_has_prefix(g_strchug(text), NO_BREAK_SPACE))
        text[0] = text[1] = ' ';
    while (g_str_has_suffix(g_strchomp(text), NO_BREAK_SPACE))
        text[strlen(text) - 2] = '\0';
    return text;
}

/* The quote that closes the one at `open`, or NULL. */
static char *closing_quote(char *open)
{
    for (char *at = open + 1; *at; at++) {
        if (*at == '"')
            return at;
        if (*at == '\\' && at[1])
            at++;
    }
    return NULL;
}

static bool cut_comment(struct reading *reading, char *text)
{
    for (char *at = text; *at; at++) {
        bool after_space = at == text || g_ascii_isspace(at[-1]);

        if (after_space && (*at == ';' || (*at == '#' && (!at[1] || g_ascii_isspace(at[1]))))) {
            *at = '\0';
            break;
        }
        if (*at == '"' && !(at = closing_quote(at)))
            return refuse(reading, "a double quote is not closed");
    }
    trim(text);
    return true;
}

/* Removes quotes that enclose the whole text. Inside double quotes, \" is a quote. */
static void unquote(char *text)
{
    char *close = *text == '"' ? closing_quote(text) : *text == '\'' ? strchr(text + 1, '\'') : 0;
    char *out = text;

    if (!close || close[1])
        return;
    for (const char *at = text + 1; at < close; at++) {
        if (*close == '"' && at[0] == '\\' && at[1] == '"')
            at++;
        *out++ = *at;
    }
    *out = '\0';
}

/* Done here, since inih hides empty and repeated sections and cuts long names. */
static bool open_section(struct reading *reading, const char *line)
{
    g_autofree char *header = g_strdup(line + 1);

    if (!cut_comment(reading, header))
        return false;
    if (!g_str_has_suffix(header, "]"))
        return refuse(reading, "expected [section], with nothing but a comment after the ]");
    header[strlen(header) - 1] = '\0';

    g_auto(GStrv) words = g_strsplit_set(trim(header), " \t", 2);
    if (!words[0])
        return refuse(reading, "the section has no name");
    if (words[1])
        unquote(trim(words[1]));
    reading->section =
        section_new(words[0], words[1] ? words[1] : "", reading->file, reading->line);
    g_ptr_array_add(reading->sections, reading->section);
    return true;
}

/* Reads one physical line without its end. False at the end of the file too. */
static bool read_line(struct reading *reading, char *line)
{
    size_t len = 0;
    int c;

    reading->line++;
    while ((c = getc(reading->stream)) != EOF && c != '\n') {
        if (c == '\0')
            return refuse(reading, "found a NUL byte; save the file as UTF-8, not UTF-16");
        if (len > 0 && line[len - 1] == '\r' && c != '\r')
            return refuse(reading, "found a lone carriage return; end lines with LF or CRLF");
        if (len >= MAX_LINE + (c == '\r'))
            return refuse(reading, "the line is longer than the limit of 8 KiB");
        line[len++] = (char)c;
    }
    line[len] = '\0';
    if (ferror(reading->stream))
        return error_set_errno(&reading->error, "cannot read %s", reading->file);
    return c != EOF || len > 0;
}

/* inih's reader. Comments and headers reach it as empty lines. */
static char *next_line(char *line, int size, void *data)
{
    struct reading *reading = data;

    g_assert(size >= MAX_LINE + LINE_END_ROOM);
    if (!read_line(reading, line))
        return NULL;
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        memset(line, ' ', strlen(BYTE_ORDER_MARK));
    bool is_comment = *trim(line) == ';' || *line == '#';
    if (!is_comment && !g_utf8_validate(line, -1, NULL))
        refuse(reading, "the line is not UTF-8; save the file as UTF-8");
    else if (*line == '[')
        open_section(reading, line);
    if (is_comment || *line == '[')
        *line = '\0';
    return reading->error ? NULL : line;
}

static int add_entry(void *data, const char *section, const char *name, const char *text)
{
    struct reading *reading = data;
    g_autofree char *key = trim(g_strdup(name));
    g_autofree char *value = g_strdup(text);

    if (!reading->section)
        return refuse(reading,
                      "a key comes before any section; start with [host] or [plugin NAME]");
    if (!*key)
        return refuse(reading, "expected a key before the =");
    if (reading->section->entries->len == MOST_KEYS)
        return refuse(reading, "the section has more than the limit of 1000 keys");
    const struct entry *first = section_find(reading->section, key);
    if (first)
        return error_set(&reading->error, "%s:%d: duplicate key \"%s\"; it is also on line %d",
                         reading->file, reading->line, key, first->line);
    if (!cut_comment(reading, value))
        return false;
    if (g_str_has_prefix(value, "\u201c") || g_str_has_prefix(value, "\u2018"))
        return refuse(reading, "the value starts with a curly quote; use straight quotes (\")");
    unquote(value);
    section_add(reading->section, key, value, reading->line);
    return true;
}

bool ini_read(FILE *stream, const char *file, GPtrArray *sections, GError **error)
{
    struct reading reading = {.stream = stream, .file = file, .sections = sections};

    /* Set each time, because a plugin in a thread may use inih too. */
    ini_max_line = MAX_LINE + LINE_END_ROOM;
    ini_use_stack = true;
    ini_allow_multiline = false;
    ini_allow_inline_comments = false;
    ini_allow_no_value = false;
    ini_stop_on_first_error = true;

    if (ini_parse_stream(next_line, &reading, add_entry, &reading) != 0 && !reading.error)
        refuse(&reading, "expected key = value, [section] or a comment");
    if (reading.error)
        g_propagate_error(error, reading.error);
    return !reading.error;
}
