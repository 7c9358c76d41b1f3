#include "otlp/text.h"

#include "base/name.h"

#include <signalbus/cut.h>

enum {
    LONGEST_IDENTIFIER = 128
};

static char digit_pairs[UINT8_MAX + 1][2];
static int8_t digit_values[UINT8_MAX + 1];

__attribute__((constructor)) static void index_digits(void)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        digit_pairs[byte][0] = "0123456789abcdef"[byte >> 4];
        digit_pairs[byte][1] = "0123456789abcdef"[byte & 15];
        digit_values[byte] = (int8_t)g_ascii_xdigit_value((char)byte);
    }
}

bool text_is_among(sb_str text, const sb_str *words)
{
    while (words->ptr && !sb_str_equal(text, *words))
        words++;
    return words->ptr != NULL;
}

bool text_is_among_any_case(sb_str text, const sb_str *words)
{
    for (; words->ptr; words++) {
        if (text.len == words->len && g_ascii_strncasecmp(text.ptr, words->ptr, text.len) == 0)
            return true;
    }
    return false;
}

bool text_starts_among(sb_str text, const sb_str *words)
{
    for (; words->ptr; words++) {
        if (text.len >= words->len && name_equal((sb_str){text.ptr, words->len}, *words))
            return true;
    }
    return false;
}

sb_str text_keep(GStringChunk *store, sb_str text)
{
    if (text.len > 0)
        text.ptr = g_string_chunk_insert_len(store, text.ptr, (gssize)text.len);
    return text;
}

static bool is_ascii(sb_str text)
{
    uint64_t bits = 0;
    size_t at = 0;

    for (uint64_t word; at + sizeof word <= text.len; at += sizeof word) {
        memcpy(&word, text.ptr + at, sizeof word);
        bits |= word;
    }
    for (; at < text.len; at++)
        bits |= (uint8_t)text.ptr[at];
    return !(bits & 0x8080808080808080);
}

sb_str text_mend(GStringChunk *store, sb_str text, size_t limit)
{
    text = sb_str_cut(text, limit);
    if (is_ascii(text) || g_utf8_validate_len(text.ptr, text.len, NULL))
        return text;
    g_autofree char *mended = g_utf8_make_valid(text.ptr, (gssize)text.len);
    return text_keep(store, sb_str_of(mended));
}

bool text_is_identifier(sb_str text)
{
    if (text.len == 0 || text.len > LONGEST_IDENTIFIER)
        return false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];

        if (!g_ascii_isalnum(c) && !(c && strchr("_-.:$", c)))
            return false;
    }
    return true;
}

bool text_has_email_address(sb_str text)
{
    const char *sign = text.len > 1 ? memchr(text.ptr + 1, '@', text.len - 1) : NULL;

    /* The letter tells it from a package with its version: shop@1.2.3. */
    for (const char *at = sign; at && at + 1 < text.ptr + text.len; at++) {
        if (at[0] == '.' && g_ascii_isalpha(at[1]))
            return true;
    }
    return false;
}

sb_str text_from_id(char *out, const void *id, size_t size)
{
    for (size_t i = 0; i < size; i++)
        memcpy(out + 2 * i, digit_pairs[((const uint8_t *)id)[i]], 2);
    return (sb_str){out, 2 * size};
}

bool text_to_id(sb_str text, void *id, size_t size)
{
    if (text.len != 2 * size)
        return false;
    for (size_t i = 0; i < size; i++) {
        int8_t high = digit_values[(uint8_t)text.ptr[2 * i]];
        int8_t low = digit_values[(uint8_t)text.ptr[2 * i + 1]];

        if (high < 0 || low < 0)
            return false;
        ((uint8_t *)id)[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
