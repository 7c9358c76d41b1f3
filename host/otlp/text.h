/* Makes a producer's text fit for an event, and writes and reads ids. */
#ifndef HOST_OTLP_TEXT_H
#define HOST_OTLP_TEXT_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

enum {
    TEXT_MAX_NAME = 256
};

static inline bool text_starts_with(sb_str text, const char *prefix)
{
    size_t len = strlen(prefix);

    return text.len >= len && memcmp(text.ptr, prefix, len) == 0;
}

/* Whether it is, or starts with, one of `words`, which end with a null one. */
bool text_is_among(sb_str text, const sb_str *words);
bool text_is_among_any_case(sb_str text, const sb_str *words);
bool text_starts_among(sb_str text, const sb_str *words);

/* A copy that lives as long as `store`. */
sb_str text_keep(GStringChunk *store, sb_str text);

/* At most `limit` bytes of the text, as valid UTF-8. It is copied only if it must be mended. */
sb_str text_mend(GStringChunk *store, sb_str text, size_t limit);

/* Whether it could be the name of a class or a constant, as a message could not. */
bool text_is_identifier(sb_str text);

bool text_has_email_address(sb_str text);

/* Writes 2 * `size` digits at `out`, and returns them. */
sb_str text_from_id(char *out, const void *id, size_t size);

/* False unless `text` is 2 * `size` hexadecimal digits. */
bool text_to_id(sb_str text, void *id, size_t size);

static inline bool text_ends_with(sb_str text, const char *end)
{
    size_t len = strlen(end);

    return text.len >= len && memcmp(text.ptr + text.len - len, end, len) == 0;
}

#endif
