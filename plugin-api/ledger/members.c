#include "ledger/members.h"

enum {
    HEX_DIGITS = 4
};

/* `at` is just after a backslash, and before `end`. Returns the end of the escape. */
static const char *take_escape(const char *at, const char *end, GString *text)
{
    if (*at == 'u' && end - at > HEX_DIGITS) {
        gunichar point = 0;

        for (int i = 1; i <= HEX_DIGITS; i++)
            point = point << 4 | (g_ascii_xdigit_value(at[i]) & 0xf);
        g_string_append_unichar(text, point);
        return at + 1 + HEX_DIGITS;
    }
    if (*at == 'n')
        g_string_append_c(text, '\n');
    else if (*at == 'r')
        g_string_append_c(text, '\r');
    else if (*at == 't')
        g_string_append_c(text, '\t');
    else
        g_string_append_c(text, *at);
    return at + 1;
}

/* `at` is just after the opening quote. Returns the place after the closing one. */
static const char *take_string(const char *at, const char *end, GString *text)
{
    while (at < end && *at != '"') {
        if (*at == '\\' && at + 1 < end) {
            at = take_escape(at + 1, end, text);
        } else {
            g_string_append_c(text, *at);
            at++;
        }
    }
    return at < end ? at + 1 : end;
}

/* The end of the number, object or array at `at`. */
static const char *skip_value(const char *at, const char *end)
{
    bool in_string = false;

    for (int depth = 0; at < end; at++) {
        if (*at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (in_string)
            continue;
        else if (depth == 0 && (*at == ',' || *at == '}' || *at == ']'))
            break;
        else if (*at == '{' || *at == '[')
            depth++;
        else if (*at == '}' || *at == ']')
            depth--;
    }
    return at;
}

/* `rest` starts with the one character of punctuation that comes before each value. */
bool members_next_element(sb_str *rest, GString *value)
{
    g_string_truncate(value, 0);
    if (rest->len <= 2)
        return false;
    const char *start = rest->ptr + 1;
    const char *end = rest->ptr + rest->len;
    const char *after;

    if (*start == '"') {
        after = take_string(start + 1, end, value);
    } else {
        after = skip_value(start, end);
        g_string_append_len(value, start, after - start);
    }
    *rest = (sb_str){after, (size_t)(end - after)};
    return true;
}

bool members_next(sb_str *rest, GString *name, GString *value)
{
    return members_next_element(rest, name) && members_next_element(rest, value);
}
