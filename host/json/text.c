/* Gets text out of parsed values. */
#include "json/parser.h"

enum {
    REPLACEMENT_CHARACTER = 0xfffd
};

/* Room for up to `len` bytes; finish_text() says how many were used. */
static char *start_text(struct json_parser *parser, size_t len)
{
    if (!parser->block || parser->block_used + len > parser->block_size) {
        g_ptr_array_add(parser->full_blocks, parser->block);
        parser->block_size = MAX(len, 4096);
        parser->block = g_malloc(parser->block_size);
        parser->block_used = 0;
    }
    return parser->block + parser->block_used;
}

static sb_str finish_text(struct json_parser *parser, const char *end)
{
    const char *start = parser->block + parser->block_used;

    parser->block_used += (size_t)(end - start);
    return (sb_str){start, (size_t)(end - start)};
}

static gunichar read_hex4(const char *at)
{
    gunichar unit = 0;

    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value(at[i]);
    return unit;
}

/* Reads one \u escape, or two that make a surrogate pair. */
static gunichar read_code_point(const char **at, const char *end)
{
    gunichar high = read_hex4(*at + 2);

    *at += 6;
    if (high < 0xd800 || high > 0xdfff)
        return high;
    gunichar low = end - *at >= 6 && memcmp(*at, "\\u", 2) == 0 ? read_hex4(*at + 2) : 0;
    if (high >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
        return REPLACEMENT_CHARACTER;
    *at += 6;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

sb_str json_unescape(struct json_parser *parser, const struct json *string)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *end = string->text + string->len;
    char *out = start_text(parser, string->len);

    for (const char *at = string->text; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (at[1] == 'u') {
            out += g_unichar_to_utf8(read_code_point(&at, end), out);
        } else {
            *out++ = meanings[strchr(letters, at[1]) - letters];
            at += 2;
        }
    }
    return finish_text(parser, out);
}

static sb_str source_of(const struct json *value)
{
    size_t quotes = json_is_string(value);

    return (sb_str){value->text - quotes, value->len + 2 * quotes};
}

static char *write_compact(char *out, const struct json *value)
{
    if (value->kind != JSON_ARRAY && value->kind != JSON_OBJECT) {
        sb_str source = value->kind == JSON_NONFINITE ? sb_str_of("null") : source_of(value);

        return mempcpy(out, source.ptr, source.len);
    }
    size_t written = 0;

    *out++ = value->text[0];
    JSON_FOR_EACH_ITEM (part, value) {
        if (written > 0)
            *out++ = value->kind == JSON_OBJECT && written % 2 ? ':' : ',';
        out = write_compact(out, part);
        written++;
    }
    *out++ = value->text[value->len - 1];
    return out;
}

sb_str json_one_line(struct json_parser *parser, const struct json *value)
{
    sb_str source = source_of(value);

    if (!parser->has_nonfinite && !memchr(source.ptr, '\n', source.len) &&
        !memchr(source.ptr, '\r', source.len))
        return source;
    /* "null" is a byte longer than "NaN". */
    return finish_text(parser, write_compact(start_text(parser, source.len + value->span), value));
}

const struct json *json_member(struct json_parser *parser, const struct json *object,
                               const char *name)
{
    const struct json *found = NULL;
    sb_str wanted = sb_str_of(name);

    if (!object || object->kind != JSON_OBJECT)
        return NULL;
    JSON_FOR_EACH_MEMBER (key, object) {
        if (sb_str_equal(json_text(parser, key), wanted))
            found = key + 1;
    }
    return found;
}
