#include "transform/csv.h"

#include "base/bom.h"
#include "base/error.h"

bool csv_refuse(struct csv_place place, GError **error, const char *cause)
{
    return error_set(error, "%d:%d: %s", place.line, place.column, cause);
}

struct csv_reader csv_start(const char *text, char separator)
{
    return (struct csv_reader){text, separator, {1, 1}};
}

/* Takes one byte. A line end of any kind comes as a newline. */
static char take(struct csv_reader *reader)
{
    char c = *reader->at++;

    if (c != '\r' && c != '\n') {
        reader->place.column += (c & 0xc0) != 0x80;
        return c;
    }
    if (c == '\r' && *reader->at == '\n')
        reader->at++;
    reader->place = (struct csv_place){reader->place.line + 1, 1};
    return '\n';
}

static char *refuse_bytes(const char *text, const char *bad, GError **error)
{
    struct csv_reader reader = csv_start(text, ',');

    while (reader.at < bad)
        take(&reader);
    csv_refuse(reader.place, error, "the text is not UTF-8; save the sheet as \"CSV UTF-8\"");
    return NULL;
}

char *csv_decode(const char *bytes, size_t len, GError **error)
{
    g_autofree char *converted = NULL;
    const char *bad;

    if (len >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        converted = g_convert(bytes, (gssize)len, "UTF-8", "UTF-16", NULL, &len, NULL);
        if (!converted)
            return refuse_bytes(bytes, bytes, error);
        bytes = converted;
    }
    g_autofree char *text = g_malloc(len + 1);
    *(char *)mempcpy(text, bytes, len) = '\0';
    if (!g_utf8_validate_len(text, len, &bad))
        return refuse_bytes(text, bad, error);

    /* Files that were joined have a mark each. */
    g_auto(GStrv) parts = g_strsplit(text, BYTE_ORDER_MARK, -1);
    return g_strjoinv("", parts);
}

static bool is_at_cell_end(const struct csv_reader *reader)
{
    char c = *reader->at;

    return c == reader->separator || c == '\n' || c == '\r' || c == '\0';
}

static void skip_blanks(struct csv_reader *reader)
{
    while (!is_at_cell_end(reader) && (*reader->at == ' ' || *reader->at == '\t'))
        take(reader);
}

static bool read_quoted(struct csv_reader *reader, GString *cell, GError **error)
{
    take(reader);
    for (;;) {
        if (!*reader->at)
            return csv_refuse(reader->cell_place, error, "a double quote is not closed");
        char c = take(reader);
        if (c == '"' && *reader->at != '"')
            break;
        if (c == '"')
            take(reader);
        g_string_append_c(cell, c);
    }
    skip_blanks(reader);
    return is_at_cell_end(reader) ||
           csv_refuse(reader->place, error,
                      "text follows a closing quote; write a quote inside a cell twice");
}

static void trim(GString *cell)
{
    const char *start = cell->str;
    const char *end = cell->str + cell->len;

    while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (start < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    g_string_truncate(cell, (gsize)(end - cell->str));
    g_string_erase(cell, 0, start - cell->str);
}

bool csv_read_cell(struct csv_reader *reader, GString *cell, GError **error)
{
    g_string_truncate(cell, 0);
    skip_blanks(reader);
    reader->cell_place = reader->place;
    if (*reader->at == '"' && !read_quoted(reader, cell, error))
        return false;
    while (!is_at_cell_end(reader))
        g_string_append_c(cell, take(reader));
    trim(cell);
    reader->has_row_ended = !*reader->at || take(reader) == '\n';
    return true;
}
