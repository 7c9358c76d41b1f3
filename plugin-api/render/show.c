#include "render/show.h"

enum {
    PICO_DECIMALS = 12,
    LONGEST_NAME = 72, /* In characters. */
    NAME_ENDING = 24,
};

static sb_total power_of_ten(int exponent)
{
    sb_total power = 1;

    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Writes amount / 10^scale without needless zeros. */
static void show_scaled(GString *out, sb_total amount, int scale)
{
    sb_text_usd(out, amount * power_of_ten(PICO_DECIMALS - scale), 1);
    if (g_str_has_suffix(out->str + out->len - 2, ".0"))
        g_string_truncate(out, out->len - 2);
}

void show_plain(GString *out, enum value_type type, struct value value)
{
    sb_total amount = value.amount;

    if (value.is_negative)
        sb_text_puts(out, "-");
    if (type == VALUE_COUNT)
        sb_text_uint(out, amount);
    else if (type == VALUE_MONEY || type == VALUE_CHANGE)
        sb_text_usd(out, amount, 2);
    else
        show_scaled(out, amount, type == VALUE_SHARE ? 6 : 3);
}

void show_count(GString *out, sb_total count)
{
    char digits[SB_FORMAT_MAX];
    const char *end = sb_format_total(digits, count);

    for (const char *at = digits; at < end; at++) {
        if (at > digits && (end - at) % 3 == 0)
            g_string_append_c(out, ',');
        g_string_append_c(out, *at);
    }
}

void show_count_of(GString *out, sb_total count, const char *thing)
{
    show_count(out, count);
    g_string_append_printf(out, " %s%s", thing, count == 1 ? "" : "s");
}

void show_omitted(GString *out, size_t rows)
{
    if (rows == 0)
        return;
    sb_text_puts(out, "... and ");
    show_count(out, rows);
    sb_text_puts(out, " more; --top sets how many are shown\n");
}

void show_exact_money(GString *out, sb_total picousd)
{
    show_money(out, picousd, decimals_exact(picousd));
}

void show_money(GString *out, sb_total picousd, int decimals)
{
    sb_total step = power_of_ten(PICO_DECIMALS - decimals);
    sb_total steps = (picousd + step / 2) / step;
    sb_total per_dollar = power_of_ten(decimals);

    g_string_append_c(out, '$');
    show_count(out, steps / per_dollar);
    g_string_append_c(out, '.');
    sb_text_end(out, sb_format_digits(sb_text_reserve(out, SB_FORMAT_MAX),
                                      (uint64_t)(steps % per_dollar), decimals));
}

int decimals_exact(sb_total picousd)
{
    int decimals = PICO_DECIMALS;

    for (; decimals > 2 && picousd % 10 == 0; picousd /= 10)
        decimals--;
    return decimals;
}

int decimals_brief(sb_total picousd)
{
    int decimals = 2;

    while (decimals < decimals_exact(picousd) &&
           picousd < power_of_ten(PICO_DECIMALS + 1 - decimals))
        decimals++;
    return decimals;
}

static bool is_short_and_plain(sb_str name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (!g_ascii_isprint(name.ptr[i]) || name.ptr[i] == '\\')
            return false;
    }
    return name.len > 0 && name.len <= LONGEST_NAME;
}

void show_name(GString *out, sb_str name, const char *what)
{
    if (is_short_and_plain(name)) {
        sb_text_add(out, name.ptr, name.len);
        return;
    }
    g_autoptr(GString) escaped = g_string_new(NULL);

    if (name.len == 0)
        g_string_printf(escaped, "(no %s)", what);
    sb_text_escape(escaped, name, SB_ESCAPE_LINE);
    g_autofree char *valid = g_utf8_make_valid(escaped->str, -1);
    glong length = g_utf8_strlen(valid, -1);
    if (length <= LONGEST_NAME) {
        sb_text_puts(out, valid);
        return;
    }
    sb_text_add(out, valid,
                (size_t)(g_utf8_offset_to_pointer(valid, LONGEST_NAME - NAME_ENDING - 1) - valid));
    sb_text_puts(out, "…");
    sb_text_puts(out, g_utf8_offset_to_pointer(valid, length - NAME_ENDING));
}

/* Only none is 0.0%, and only all is 100.0%. */
static void show_percent(GString *out, unsigned millionths)
{
    unsigned tenths = (millionths + 500) / 1000;

    if (tenths == 0 && millionths > 0)
        sb_text_puts(out, "<0.1%");
    else if (tenths == 1000 && millionths < 1000000)
        sb_text_puts(out, ">99.9%");
    else
        g_string_append_printf(out, "%u.%u%%", tenths / 10, tenths % 10);
}

void show_amount(GString *out, enum value_type type, struct value value, int decimals)
{
    if (value.is_null) {
        sb_text_puts(out, "-");
    } else if (type == VALUE_COUNT) {
        show_count(out, value.amount);
    } else if (type == VALUE_MONEY) {
        show_money(out, value.amount, decimals);
    } else if (type == VALUE_CHANGE) {
        sb_text_puts(out, value.is_negative ? "-" : value.amount ? "+" : "");
        show_money(out, value.amount, decimals);
    } else if (type == VALUE_SHARE) {
        show_percent(out, (unsigned)value.amount);
    } else if (value.amount < 1000000) {
        show_scaled(out, value.amount, 3);
        sb_text_puts(out, " ms");
    } else {
        show_scaled(out, (value.amount + 500) / 1000, 3);
        sb_text_puts(out, " s");
    }
}

void show_value(GString *out, const struct column *column, struct value value, int decimals)
{
    if (column->type == VALUE_TEXT)
        show_name(out, value.text, column->name);
    else if (value.is_null && value.is_partial)
        sb_text_puts(out, "unpriced");
    else
        show_amount(out, column->type, value, decimals);
}
