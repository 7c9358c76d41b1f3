/* Optional helper that keeps event text from acting as anything but text. It
 * compiles into the plugin and is no part of the ABI. */
#ifndef SIGNALBUS_ESCAPE_H
#define SIGNALBUS_ESCAPE_H

#include "host.h"

/* The most that escaping can make of `len` bytes. */
#define SB_ESCAPE_MAX(len) ((size_t)6 * (len))

/* The code point at `at` if a terminal or a log reader would act on it, else
 * -1: controls, line separators, and the marks that reorder text. */
static inline int32_t sb_control_at(const unsigned char *at, size_t left)
{
    int32_t point;

    if (at[0] < 0x20 || at[0] == 0x7f)
        return at[0];
    if (at[0] == 0xc2 && left >= 2)
        return at[1] < 0xa0 ? at[1] : -1;
    if (at[0] != 0xe2 || left < 3)
        return -1;
    point = 0x2000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);
    return (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069) ? point
                                                                                        : -1;
}

static inline char *sb_escape_control(char *out, int32_t point)
{
    *out++ = '\\';
    if (point == '\n' || point == '\r' || point == '\t') {
        *out++ = (char)(point == '\n' ? 'n' : point == '\r' ? 'r' : 't');
        return out;
    }
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[point >> shift & 15];
    return out;
}

static inline char *sb_escape_markup(char *out, sb_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        const char *entity = c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : NULL;

        if (!entity)
            *out++ = c;
        while (entity && *entity)
            *out++ = *entity++;
    }
    return out;
}

/* Writes `text` at `out` in the way SB_ESCAPE_... names, adds no NUL, and
 * returns the end of what it wrote. */
static inline char *sb_escape(char *out, sb_str text, uint32_t escape)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;

    if (escape == SB_ESCAPE_MARKUP)
        return sb_escape_markup(out, text);
    for (size_t i = 0; i < text.len; i++) {
        int32_t control = escape == SB_ESCAPE_NONE ? -1 : sb_control_at(bytes + i, text.len - i);

        if (control >= 0) {
            out = sb_escape_control(out, control);
            i += (size_t)(control >= 0x80) + (size_t)(control >= 0x800);
            continue;
        }
        if (escape == SB_ESCAPE_JSON && (bytes[i] == '"' || bytes[i] == '\\'))
            *out++ = '\\';
        *out++ = text.ptr[i];
    }
    return out;
}

#endif
