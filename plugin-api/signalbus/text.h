/* Optional helpers that append to a GLib string, for the host and for plugins
 * that use GLib. They compile into the plugin and are no part of the ABI. */
#ifndef SIGNALBUS_TEXT_H
#define SIGNALBUS_TEXT_H

#include "escape.h"
#include "format.h"

#include <glib.h>

/* Makes room for `len` more bytes and returns where they go. */
static inline char *sb_text_reserve(GString *text, size_t len)
{
    size_t used = text->len;

    if (used + len >= text->allocated_len)
        g_string_truncate(g_string_set_size(text, used + len), used);
    return text->str + used;
}

/* Ends the text at `end`, which is inside the reserved room. */
static inline void sb_text_end(GString *text, char *end)
{
    *end = '\0';
    text->len = (size_t)(end - text->str);
}

static inline void sb_text_add(GString *text, const void *data, size_t len)
{
    char *out = sb_text_reserve(text, len);

    if (len)
        memcpy(out, data, len);
    sb_text_end(text, out + len);
}

static inline void sb_text_puts(GString *text, const char *string)
{
    sb_text_add(text, string, strlen(string));
}

static inline void sb_text_uint(GString *text, sb_total value)
{
    sb_text_end(text, sb_format_total(sb_text_reserve(text, SB_FORMAT_MAX), value));
}

static inline void sb_text_usd(GString *text, sb_total picousd, int decimals)
{
    sb_text_end(text, sb_format_usd(sb_text_reserve(text, SB_FORMAT_MAX), picousd, decimals));
}

static inline void sb_text_time(GString *text, int64_t ts_ns)
{
    sb_text_end(text, sb_format_time(sb_text_reserve(text, SB_FORMAT_MAX), ts_ns));
}

static inline void sb_text_escape(GString *text, sb_str value, uint32_t escape)
{
    sb_text_end(text, sb_escape(sb_text_reserve(text, SB_ESCAPE_MAX(value.len)), value, escape));
}

/* Appends a JSON string with its quotes, or null. */
static inline void sb_text_quote(GString *text, sb_str value)
{
    if (!value.ptr) {
        sb_text_puts(text, "null");
        return;
    }
    sb_text_puts(text, "\"");
    sb_text_escape(text, value, SB_ESCAPE_JSON);
    sb_text_puts(text, "\"");
}

static inline sb_str sb_text_view(const GString *text)
{
    sb_str view = {text->str, text->len};
    return view;
}

#endif
