#include "reply.h"

#include "common/decimal.h"
#include "ledger/members.h"

#include <signalbus/text.h>

char *reply_look_up(const sb_host *host, const char *target)
{
    sb_str found = host->look_up(host, target);

    return g_strchomp(g_strndup(found.ptr ? found.ptr : "", found.len));
}

char *reply_text(const char *object, const char *name)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);

    for (sb_str rest = sb_str_of(object); *object == '{' && members_next(&rest, key, value);) {
        bool is_null = g_str_equal(value->str, "null") && rest.ptr[-1] != '"';

        if (g_str_equal(key->str, name) && !is_null)
            return g_strdup(value->str);
    }
    return g_strdup("");
}

uint64_t reply_count(const char *object, const char *name)
{
    g_autofree char *text = reply_text(object, name);

    return g_ascii_strtoull(text, NULL, 10);
}

/* The dollars and their fraction apart, since together they may have over nineteen digits. */
sb_total reply_picousd(const char *object, const char *name)
{
    g_autofree char *text = reply_text(object, name);
    char *point;
    sb_total dollars = g_ascii_strtoull(text, &point, 10);
    struct decimal fraction;
    int64_t picousd = 0;

    if (decimal_parse(sb_str_of(point), &fraction))
        decimal_scale(fraction, DECIMAL_PICO, &picousd);
    return dollars * SB_PICO_PER_USD + (sb_total)picousd;
}

GStrv reply_list(const char *object, const char *name)
{
    g_autofree char *array = reply_text(object, name);
    g_autoptr(GStrvBuilder) elements = g_strv_builder_new();
    g_autoptr(GString) element = g_string_new(NULL);

    for (sb_str rest = sb_str_of(array); *array == '[' && members_next_element(&rest, element);)
        g_strv_builder_add(elements, element->str);
    return g_strv_builder_end(elements);
}
