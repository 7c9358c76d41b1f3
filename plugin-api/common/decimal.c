#include "common/decimal.h"

#include <math.h>
#include <signalbus/text.h>

enum {
    MOST_DIGITS = 19,
    MOST_EXPONENT = 100000
};

static const uint64_t EXACT_IN_DOUBLE = (uint64_t)1 << 53;

// clang-format off
static const uint64_t POWERS[MOST_DIGITS + 1] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
    100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
    10000000000000000, 100000000000000000, 1000000000000000000, 10000000000000000000U,
};
// clang-format on

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *read_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static const char *read_digits(const char *at, const char *end, struct decimal *number,
                               bool fraction)
{
    for (; at < end && is_digit(*at); at++) {
        if (number->digits < POWERS[MOST_DIGITS - 1]) {
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
            if (fraction)
                number->exponent--;
        } else if (!fraction) {
            number->exponent++;
        }
    }
    return at;
}

static bool read_exponent(const char *at, const char *end, struct decimal *number)
{
    bool negative;
    int exponent = 0;
    const char *first = read_sign(at, end, &negative);

    for (at = first; at < end && is_digit(*at); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), MOST_EXPONENT);
    number->exponent += negative ? -exponent : exponent;
    return at > first && at == end;
}

bool decimal_parse(sb_str text, struct decimal *number)
{
    const char *end = text.ptr + text.len;
    struct decimal read = {0};
    const char *first = read_sign(text.ptr, end, &read.negative);
    const char *at = read_digits(first, end, &read, false);
    bool has_point = at < end && *at == '.';

    if (has_point)
        at = read_digits(at + 1, end, &read, true);
    *number = read;
    bool has_digits = at - first > (has_point ? 1 : 0);
    if (!has_digits)
        return false;
    return at == end || ((*at == 'e' || *at == 'E') && read_exponent(at + 1, end, number));
}

bool decimal_scale(struct decimal number, int scale, int64_t *value)
{
    int shift = number.exponent + scale;
    uint64_t whole = 0;

    if (shift < 0 && shift >= -MOST_DIGITS) {
        uint64_t unit = POWERS[-shift];

        whole = number.digits / unit + (number.digits % unit >= unit / 2);
    } else if (shift >= 0 && number.digits != 0) {
        if (shift > MOST_DIGITS || __builtin_mul_overflow(number.digits, POWERS[shift], &whole))
            return false;
    }
    if (whole > INT64_MAX)
        return false;
    *value = number.negative ? -(int64_t)whole : (int64_t)whole;
    return true;
}

bool decimal_to_int(sb_str text, int64_t *value)
{
    struct decimal number;

    if (!decimal_parse(text, &number))
        return false;
    if (number.exponent < 0 && number.digits % POWERS[MIN(-number.exponent, MOST_DIGITS)] != 0)
        return false;
    return decimal_scale(number, 0, value);
}

bool decimal_to_double(sb_str text, double *value)
{
    struct decimal number;

    if (!decimal_parse(text, &number))
        return false;
    if (number.digits < EXACT_IN_DOUBLE && number.exponent <= 0 &&
        number.exponent >= -MOST_DIGITS) {
        /* Both operands are exact, so the quotient is correctly rounded. */
        *value = (double)number.digits / (double)POWERS[-number.exponent];
        *value = number.negative ? -*value : *value;
        return true;
    }
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    *value = g_ascii_strtod(copy, NULL);
    return isfinite(*value);
}

void decimal_append_double(GString *out, double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    uint64_t millionths = value >= 0 && value < 1e9 ? (uint64_t)(value * 1e6 + 0.5) : 0;

    /* Durations seldom have over six decimals, and printf is twenty times slower. */
    if ((double)millionths / 1e6 == value) {
        sb_text_usd(out, (sb_total)millionths * 1000000, 1);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], value), NULL) == value)
            break;
    }
    sb_text_puts(out, text);
}
