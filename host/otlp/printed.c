#include "otlp/printed.h"

#include "base/name.h"
#include "otlp/dialects.h"
#include "otlp/text.h"

#include <signalbus/text.h>

enum {
    LARGEST_OBJECT = 64 << 10
};

static const struct synonym constants[] = {
    {NAME("None"), NAME("null")},
    {NAME("True"), NAME("true")},
    {NAME("False"), NAME("false")},
};

static sb_str after(sb_str text, size_t len)
{
    return (sb_str){text.ptr + len, text.len - len};
}

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

sb_str printed_member(sb_str text, const char *name)
{
    size_t len = strlen(name);

    for (const char *at; text.len > 0 && (at = memmem(text.ptr, text.len, name, len));) {
        bool starts_word = at == text.ptr || !is_word_byte(at[-1]);

        text = after(text, (size_t)(at - text.ptr) + len);
        if (starts_word && text_starts_with(text, "="))
            return after(text, strlen("="));
        if (starts_word && text_starts_with(text, "': "))
            return after(text, strlen("': "));
    }
    return (sb_str){0};
}

sb_str printed_string(sb_str text)
{
    const char *end = text_starts_with(text, "'") ? memchr(text.ptr + 1, '\'', text.len - 1) : NULL;

    return end ? (sb_str){text.ptr + 1, (size_t)(end - text.ptr) - 1} : (sb_str){0};
}

/* A class's name, a keyword, a constant or digits. Returns its length. */
static size_t respell_word(sb_str text, GString *out)
{
    sb_str word = {text.ptr, 0};

    while (word.len < text.len && is_word_byte(text.ptr[word.len]))
        word.len++;
    sb_str rest = after(text, word.len);
    if (text_starts_with(rest, "=")) {
        sb_text_quote(out, word);
    } else if (!text_starts_with(rest, "(")) {
        sb_str ours = word;

        for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
            if (sb_str_equal(word, constants[i].theirs))
                ours = constants[i].ours;
        }
        g_string_append_len(out, ours.ptr, (gssize)ours.len);
    }
    return word.len;
}

static void respell_sign(char sign, int *depth, GString *out)
{
    if (sign == '(' || sign == '{') {
        g_string_append_c(out, '{');
        ++*depth;
    } else if (sign == ')' || sign == '}') {
        if (out->len > 0 && out->str[out->len - 1] == ',')
            g_string_truncate(out, out->len - 1);
        g_string_append_c(out, '}');
        --*depth;
    } else if (!g_ascii_isspace(sign)) {
        g_string_append_c(out, sign == '=' ? ':' : sign);
    }
}

void printed_to_json(sb_str text, GString *out)
{
    int depth = 0;

    text.len = MIN(text.len, LARGEST_OBJECT);
    while (text.len > 0) {
        sb_str string = printed_string(text);
        size_t used = 1;

        if (string.ptr) {
            g_string_append_printf(out, "\"%.*s\"", (int)string.len, string.ptr);
            used = string.len + 2;
        } else if (is_word_byte(*text.ptr)) {
            used = respell_word(text, out);
        } else if (text_starts_with(text, "\\n")) { /* It may stand inside a JSON string. */
            used = 2;
        } else {
            respell_sign(*text.ptr, &depth, out);
            if (depth <= 0)
                return;
        }
        text = after(text, used);
    }
}
