#include "config/ini.h"

#include "base/bom.h"
#include "base/error.h"

#include <ini.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_LINE = 8192,
    MAX_KEY = 190, /* With the =, it fits the 200 bytes that inih has for a line by default. */
    MOST_KEYS = 1000
};

struct reading {
    FILE *stream;
    const char *file;
    int line;
    GString *text; /* The line, */
    int indent;    /* and the number of characters that were trimmed off its start. */
    GPtrArray *sections;
    struct section *section; /* The one that keys go to. */
    GError *error;
};

/* Of the byte at that offset in `reading->text`. */
static int column_at(const struct reading *reading, size_t offset)
{
    int column = reading->indent + 1;

    for (size_t i = 0; i < offset && i < reading->text->len; i++)
        column += (reading->text->str[i] & 0xc0) != 0x80;
    return column;
}

static bool refuse_at(struct reading *reading, size_t offset, const char *cause)
{
    return error_set(&reading->error, "%s:%d:%d: %s", reading->file, reading->line,
                     column_at(reading, offset), cause);
}

static bool refuse(struct reading *reading, const char *cause)
{
    return refuse_at(reading, 0, cause);
}

static size_t count_blanks(const char *text)
{
    const char *at = text;

    while (g_ascii_isspace(*at) || g_str_has_prefix(at, NO_BREAK_SPACE))
        at = g_utf8_next_char(at);
    return (size_t)(at - text);
}

/* Also drops the no-break spaces that come with text copied from a web page. */
static char *trim(char *text)
{
    const char *start = text + count_blanks(text);

    memmove(text, start, strlen(start) + 1);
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

static bool starts_comment(const char *text, const char *at)
{
    bool is_mark = *at == ';' || (*at == '#' && (!at[1] || count_blanks(at + 1) > 0));

    return is_mark && (at == text || count_blanks(g_utf8_prev_char(at)) > 0);
}

/* `text` is a copy of the line from `offset` on. */
static bool cut_comment(struct reading *reading, char *text, size_t offset)
{
    for (char *at = text; *at; at++) {
        if (starts_comment(text, at)) {
            *at = '\0';
            break;
        }
        if (*at != '"')
            continue;
        if (!closing_quote(at))
            return refuse_at(reading, offset + (size_t)(at - text), "a double quote is not closed");
        at = closing_quote(at);
    }
    trim(text);
    return true;
}

/* Removes quotes that enclose the whole text. Inside double quotes, \" is a quote. Returns
 * the kind of quote, or 0. */
static char unquote(char *text)
{
    char *close = *text == '"' ? closing_quote(text) : *text == '\'' ? strchr(text + 1, '\'') : 0;
    char *out = text;

    if (!close || close[1])
        return 0;
    char quote = *close;
    for (const char *at = text + 1; at < close; at++) {
        if (quote == '"' && at[0] == '\\' && at[1] == '"')
            at++;
        *out++ = *at;
    }
    *out = '\0';
    return quote;
}

static struct columns columns_at(const struct reading *reading, size_t key, size_t value,
                                 char quote)
{
    return (struct columns){column_at(reading, key), column_at(reading, value) + (quote != 0),
                            quote == '"'};
}

/* Done here, since inih hides empty and repeated sections and cuts long names. */
static bool open_section(struct reading *reading, const char *line)
{
    g_autofree char *header = g_strdup(line + 1);
    size_t kind = 1 + count_blanks(header);

    if (!cut_comment(reading, header, 1))
        return false;
    const char *close = strchr(header, ']');
    if (!g_str_has_suffix(header, "]"))
        return refuse_at(reading, kind + (close ? (size_t)(close - header) + 1 : strlen(header)),
                         "expected [section], with nothing but a comment after the ]");
    header[strlen(header) - 1] = '\0';

    g_auto(GStrv) words = g_strsplit_set(trim(header), " \t", 2);
    if (!words[0])
        return refuse(reading, "the section has no name");
    size_t name = kind + (words[1] ? strlen(words[0]) + 1 + count_blanks(words[1]) : 0);
    char quote = words[1] ? unquote(trim(words[1])) : 0;

    reading->section =
        section_new(words[0], words[1] ? words[1] : "", reading->file, reading->line);
    reading->section->columns = columns_at(reading, kind, name, quote);
    g_ptr_array_add(reading->sections, reading->section);
    return true;
}

/* Reads one physical line without its end. False at the end of the file too. */
static bool read_line(struct reading *reading)
{
    GString *line = g_string_truncate(reading->text, 0);
    int c;

    reading->line++;
    reading->indent = 0;
    while ((c = getc(reading->stream)) != EOF && c != '\n') {
        size_t len = line->len;

        if (c == '\0')
            return refuse_at(reading, len, "found a NUL byte; save the file as UTF-8, not UTF-16");
        if (len > 0 && line->str[len - 1] == '\r' && c != '\r')
            return refuse_at(reading, len - 1,
                             "found a lone carriage return; end lines with LF or CRLF");
        if (len >= MAX_LINE + (c == '\r'))
            return refuse_at(reading, len, "the line is longer than the limit of 8 KiB");
        g_string_append_c(line, (char)c);
    }
    if (ferror(reading->stream))
        return error_set_errno(&reading->error, "cannot read %s", reading->file);
    return c != EOF || line->len > 0;
}

static void trim_line(struct reading *reading)
{
    GString *text = reading->text;

    while (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    reading->indent = column_at(reading, count_blanks(text->str)) - 1;
    g_string_truncate(text, strlen(trim(text->str)));
}

/* inih's handler. It has seen only the line's start, so the value is taken from the whole line. */
static int add_entry(void *data, const char *section, const char *name, const char *cut_value)
{
    struct reading *reading = data;
    const char *line = reading->text->str;
    size_t separator = strlen(name) + count_blanks(line + strlen(name));
    size_t offset = separator + 1 + count_blanks(line + separator + 1);
    g_autofree char *key = trim(g_strdup(name));
    g_autofree char *value = g_strdup(line + offset);

    if (!reading->section)
        return refuse(reading,
                      "a key comes before any section; start with [host] or [plugin NAME]");
    if (!*key)
        return refuse(reading, "expected a key before the =");
    if (reading->section->entries->len == MOST_KEYS)
        return refuse(reading, "the section has more than the limit of 1000 keys");
    const struct entry *first = section_find(reading->section, key);
    if (first)
        return error_set(&reading->error, "%s:%d:%d: duplicate key \"%s\"; it is also on line %d",
                         reading->file, reading->line, column_at(reading, 0), key, first->line);
    if (!cut_comment(reading, value, offset))
        return false;
    if (g_str_has_prefix(value, "\u201c") || g_str_has_prefix(value, "\u2018"))
        return refuse_at(reading, offset,
                         "the value starts with a curly quote; use straight quotes (\")");
    char quote = unquote(value);
    section_add(reading->section, key, value, reading->line)->columns =
        columns_at(reading, 0, offset, quote);
    return true;
}

static bool parse_entry(struct reading *reading)
{
    const char *line = reading->text->str;
    g_autofree char *start = g_strndup(line, MAX_KEY + 1);

    if (ini_parse_string(start, add_entry, reading) == 0)
        return true;
    if (reading->error)
        return false;
    if (strpbrk(line + strlen(start), "=:"))
        return refuse(reading, "expected key = value, with a key of at most 190 bytes");
    return refuse(reading, "expected key = value, [section] or a comment");
}

static bool parse_line(struct reading *reading)
{
    const char *line = reading->text->str;
    const char *invalid;

    if (!*line || *line == ';' || *line == '#')
        return true;
    if (!g_utf8_validate(line, -1, &invalid))
        return refuse_at(reading, (size_t)(invalid - line),
                         "the line is not UTF-8; save the file as UTF-8");
    return *line == '[' ? open_section(reading, line) : parse_entry(reading);
}

bool ini_read(FILE *stream, const char *file, GPtrArray *sections, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct reading reading = {.stream = stream, .file = file, .text = text, .sections = sections};

    while (read_line(&reading)) {
        trim_line(&reading);
        if (!parse_line(&reading))
            break;
    }
    if (reading.error)
        g_propagate_error(error, reading.error);
    return !reading.error;
}
