#include "base/time_text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum {
    KEPT_DIGITS = 19
};

/* In a form, 0 stands for a digit, and - for any other byte. */
static bool has_form(const char *at, const char *end, const char *form)
{
    if ((size_t)(end - at) < strlen(form))
        return false;
    for (; *form; form++, at++) {
        if ((*form == '0') != (bool)g_ascii_isdigit(*at))
            return false;
    }
    return true;
}

/* The length of the whole seconds that start at `at`, or 0. */
static size_t seconds_len(sb_str line, const char *at)
{
    static const char date[] = "0000-00-00-00-00-00";
    static const char number[] = "0000000000";
    const char *end = line.ptr + line.len;
    sb_str before = {line.ptr, (size_t)(at - line.ptr)};

    if (*at == '2' && has_form(at, end, date) && at[13] == ':')
        return strlen(date);
    if (*at != '1' || !has_form(at, end, number))
        return 0;
    if (before.len > 0 && before.ptr[before.len - 1] == ' ')
        before.len--;
    return before.len > 0 && before.ptr[before.len - 1] == ':' ? strlen(number) : 0;
}

static uint64_t digits_of(sb_str text)
{
    uint64_t digits = 0;
    int count = 0;

    for (size_t i = 0; i < text.len && count < KEPT_DIGITS; i++) {
        if (g_ascii_isdigit(text.ptr[i])) {
            digits = digits * 10 + (uint64_t)(text.ptr[i] - '0');
            count++;
        }
    }
    for (; count < KEPT_DIGITS; count++)
        digits *= 10;
    return digits;
}

struct time_text time_text_find(sb_str line)
{
    const char *end = line.ptr + line.len;

    for (const char *at = line.ptr; at < end; at++) {
        sb_str text = {at, *at == '1' || *at == '2' ? seconds_len(line, at) : 0};

        if (text.len == 0)
            continue;
        if (has_form(at + text.len, end, "-0") && strchr(".,", at[text.len]))
            text.len++;
        while (at + text.len < end && g_ascii_isdigit(at[text.len]))
            text.len++;
        size_t century = *at == '2' ? strlen("20") : 0;

        return (struct time_text){text, digits_of((sb_str){at + century, text.len - century})};
    }
    return (struct time_text){{end, 0}};
}
