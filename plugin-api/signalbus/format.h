/* Optional helpers that write numbers, money and times as the host does. They
 * compile into the plugin and are no part of the ABI.
 *
 * Each writes at most SB_FORMAT_MAX bytes at `out`, adds no NUL, and returns
 * the end of what it wrote.
 */
#ifndef SIGNALBUS_FORMAT_H
#define SIGNALBUS_FORMAT_H

#include "event-types.h"

#define SB_FORMAT_MAX 48
#define SB_PICO_PER_USD 1000000000000

/* A sum of picodollars or tokens. 64 bits of picodollars end at $9.2 million. */
__extension__ typedef unsigned __int128 sb_total;

/* Writes the last `width` digits of `value`, with leading zeros. */
static inline char *sb_format_digits(char *out, uint64_t value, int width)
{
    for (int i = width - 1; i >= 0; i--, value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + width;
}

static inline char *sb_format_uint(char *out, uint64_t value)
{
    int width = 1;

    for (uint64_t rest = value; rest >= 10; rest /= 10)
        width++;
    return sb_format_digits(out, value, width);
}

/* For totals below 10^38. */
static inline char *sb_format_total(char *out, sb_total value)
{
    const uint64_t split = 10000000000000000000U;

    if (value < split)
        return sb_format_uint(out, (uint64_t)value);
    out = sb_format_uint(out, (uint64_t)(value / split));
    return sb_format_digits(out, (uint64_t)(value % split), 19);
}

/* Writes picodollars as dollars, never rounded, with at least `decimals`
 * (1 to 12) places: 0.001000 for 6, and 0.00000025 when more are needed. */
static inline char *sb_format_usd(char *out, sb_total picousd, int decimals)
{
    sb_total dollars =
        picousd >> 64 ? picousd / SB_PICO_PER_USD : (uint64_t)picousd / SB_PICO_PER_USD;
    char *point = sb_format_total(out, dollars);

    *point = '.';
    out = sb_format_digits(point + 1, (uint64_t)(picousd - dollars * SB_PICO_PER_USD), 12);
    while (out > point + 1 + decimals && out[-1] == '0')
        out--;
    return out;
}

/* Writes the date that is `days` after 1970-01-01. Years are counted from
 * March here, which puts the leap day last. */
static inline char *sb_format_date(char *out, uint32_t days)
{
    uint32_t quarters = 4 * (days + 719468) + 3;
    uint32_t in_century = quarters % 146097 | 3;
    uint32_t year = quarters / 146097 * 100 + in_century / 1461;
    uint32_t fifths = in_century % 1461 / 4 * 5 + 2;
    uint32_t month = fifths / 153;

    out = sb_format_digits(out, year + (month >= 10), 4);
    *out++ = '-';
    out = sb_format_digits(out, month >= 10 ? month - 9 : month + 3, 2);
    *out++ = '-';
    return sb_format_digits(out, fifths % 153 / 5 + 1, 2);
}

/* Writes an event's time as RFC 3339 in UTC, with 3, 6 or 9 decimals. */
static inline char *sb_format_time(char *out, int64_t ts_ns)
{
    uint64_t seconds = (uint64_t)ts_ns / 1000000000;
    uint64_t fraction = (uint64_t)ts_ns % 1000000000;
    int width = 9;

    out = sb_format_date(out, (uint32_t)(seconds / 86400));
    *out++ = 'T';
    out = sb_format_digits(out, seconds % 86400 / 3600, 2);
    *out++ = ':';
    out = sb_format_digits(out, seconds % 3600 / 60, 2);
    *out++ = ':';
    out = sb_format_digits(out, seconds % 60, 2);
    *out++ = '.';
    for (; width > 3 && fraction % 1000 == 0; width -= 3)
        fraction /= 1000;
    out = sb_format_digits(out, fraction, width);
    *out++ = 'Z';
    return out;
}

/* Writes 32 hexadecimal digits. */
static inline char *sb_format_key(char *out, sb_key key)
{
    for (int i = 0; i < 32; i++)
        *out++ = "0123456789abcdef"[(i < 16 ? key.high : key.low) >> (60 - i % 16 * 4) & 15];
    return out;
}

/* The wire form's word for an SB_COST_... value. */
static inline const char *sb_cost_source_name(int64_t source)
{
    static const char *const names[] = {"unpriced", "reported", "computed", "guessed"};

    return names[source >= 0 && source <= SB_COST_GUESSED ? source : 0];
}

#endif
