#include "transform/unescape.h"

#include <signalbus/text.h>

/* -1 unless there are that many hexadecimal digits. */
static int read_hex(const char *at, const char *end, int count)
{
    int value = 0;

    for (int i = 0; i < count; i++) {
        if (at + i >= end || !g_ascii_isxdigit(at[i]))
            return -1;
        value = value * 16 + g_ascii_xdigit_value(at[i]);
    }
    return value;
}

/* Returns the end of the escape at `at`, or NULL. Each level of quoting adds backslashes. */
static const char *read_escape(const char *at, const char *end, gunichar *meaning)
{
    static const char letters[] = "nrt\"'/";
    static const char meanings[] = "\n\r\t\"'/";

    if (*at == '%') {
        *meaning = (gunichar)read_hex(at + 1, end, 2);
        return *meaning < 0x80 ? at + 3 : NULL;
    }
    while (at < end && *at == '\\')
        at++;
    if (at == end)
        return NULL;
    if (*at == 'u') {
        *meaning = (gunichar)read_hex(at + 1, end, 4);
        return g_unichar_validate(*meaning) ? at + 5 : NULL;
    }
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (letter)
        *meaning = (gunichar)meanings[letter - letters];
    return letter ? at + 1 : NULL;
}

bool unescape(sb_str text, GString *plain, GArray *origins)
{
    if (!memchr(text.ptr, '\\', text.len) && !memchr(text.ptr, '%', text.len))
        return false;
    const char *end = text.ptr + text.len;
    char *out = sb_text_reserve(g_string_truncate(plain, 0), text.len);
    uint32_t *origin = (uint32_t *)g_array_set_size(origins, (guint)text.len + 1)->data;

    for (const char *at = text.ptr; at < end;) {
        bool may_start = *at == '%' || (*at == '\\' && (at == text.ptr || at[-1] != '\\'));
        gunichar meaning = 0;
        const char *next = may_start ? read_escape(at, end, &meaning) : NULL;
        int length = 1;

        if (next)
            length = g_unichar_to_utf8(meaning, out);
        else
            *out = *at;
        for (out += length; length > 0; length--)
            *origin++ = (uint32_t)(at - text.ptr);
        at = next ? next : at + 1;
    }
    *origin = (uint32_t)text.len;
    sb_text_end(plain, out);
    return plain->len < text.len;
}
