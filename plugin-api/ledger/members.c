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

/* Skips the punctuation at `at`, and takes the text or number after it. Returns its end. */
static const char *take_value(const char *at, const char *end, GString *text)
{
    g_string_truncate(text, 0);
    if (end - at < 2)
        return end;
    if (at[1] != '"') {
        for (at++; at < end && *at != ',' && *at != '}'; at++)
            g_string_append_c(text, *at);
        return at;
    }
    for (at += 2; at < end && *at != '"';) {
        if (*at == '\\' && at + 1 < end) {
            at = take_escape(at + 1, end, text);
        } else {
            g_string_append_c(text, *at);
            at++;
        }
    }
    return at < end ? at + 1 : end;
}

bool members_next(sb_str *rest, GString *name, GString *value)
{
    if (rest->len == 0)
        return false;
    const char *end = rest->ptr + rest->len;
    const char *at = take_value(take_value(rest->ptr, end, name), end, value);

    *rest = (sb_str){at, (size_t)(end - at)};
    return at < end;
}
