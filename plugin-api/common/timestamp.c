/* Runs once per event, where GLib's own parser would cost as much as all the
 * rest of decoding. */
#include "common/timestamp.h"

#include "common/clock.h"
#include "common/decimal.h"

/* The value of two digits, or a number too large for any part of a time. */
static unsigned two_digits(const char *at)
{
    unsigned tens = (unsigned)(at[0] - '0');
    unsigned ones = (unsigned)(at[1] - '0');

    return tens < 10 && ones < 10 ? tens * 10 + ones : 10000;
}

static bool read_date(const char *at, int64_t *days)
{
    static const unsigned before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    unsigned year = two_digits(at) * 100 + two_digits(at + 2);
    unsigned month = two_digits(at + 5);
    unsigned day = two_digits(at + 8);
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    if (year < 1969 || year > 2262 || month < 1 || month > 12 || at[7] != at[4])
        return false;
    if (day < 1 || day > before[month] - before[month - 1] + (leap && month == 2))
        return false;
    unsigned past = year - 1;
    unsigned since_year_one = past * 365 + past / 4 - past / 100 + past / 400;
    *days = (int64_t)(since_year_one + before[month - 1] + (leap && month > 2) + day) - 719163;
    return true;
}

/* Reads HH:MM[:SS[.fraction]] and returns its end, or NULL. */
static const char *read_clock(const char *at, const char *end, int64_t *seconds, int64_t *fraction)
{
    unsigned hour = two_digits(at);
    unsigned minute = two_digits(at + 3);
    bool has_second = end - at >= 8 && at[5] == ':';
    unsigned second = has_second ? two_digits(at + 6) : 0;

    if (hour > 23 || at[2] != ':' || minute > 59 || second > 60)
        return NULL;
    *seconds = hour * 3600 + minute * 60 + second;
    *fraction = 0;
    at += has_second ? 8 : 5;
    if (has_second && end - at >= 2 && (*at == '.' || *at == ',') && g_ascii_isdigit(at[1])) {
        int unit = NS_PER_SECOND;

        for (at++; at < end && g_ascii_isdigit(*at); at++) {
            unit /= 10;
            *fraction += (*at - '0') * unit;
        }
    }
    return at;
}

/* Reads Z, UTC, GMT, +HH, +HHMM or +HH:MM as seconds east of Greenwich. */
static bool read_offset(const char *at, const char *end, int64_t *offset)
{
    if (end - at > 1 && *at == ' ')
        at++;
    /* Go prints the zone's name after its offset. */
    if (end - at > 6 && at[5] == ' ' && g_ascii_isupper(at[6]))
        end = at + 5;
    ptrdiff_t len = end - at;

    *offset = 0;
    if ((len == 1 && (*at == 'Z' || *at == 'z')) ||
        (len == 3 && (memcmp(at, "UTC", 3) == 0 || memcmp(at, "GMT", 3) == 0)))
        return true;
    if ((*at != '+' && *at != '-') || !(len == 3 || len == 5 || (len == 6 && at[3] == ':')))
        return false;
    unsigned hours = two_digits(at + 1);
    unsigned minutes = len > 3 ? two_digits(end - 2) : 0;
    *offset = (int64_t)(hours * 3600 + minutes * 60) * (*at == '-' ? -1 : 1);
    return hours < 24 && minutes < 60;
}

/* The hour that repeats in autumn is taken as its first, daylight-saving pass. */
static int64_t local_to_utc(GTimeZone *zone, gint64 local)
{
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &local);

    return local - g_time_zone_get_offset(zone, interval);
}

static bool read_rfc3339(const char *at, const char *end, GTimeZone *zone, int64_t *ns)
{
    int64_t days;
    int64_t seconds;
    int64_t fraction;
    int64_t offset = 0;

    if (!read_date(at, &days) || (at[10] != 'T' && at[10] != 't' && at[10] != ' '))
        return false;
    at = read_clock(at + 11, end, &seconds, &fraction);
    if (!at || (at < end && !read_offset(at, end, &offset)))
        return false;
    seconds += days * 86400;
    seconds = at < end ? seconds - offset : local_to_utc(zone, seconds);
    if (seconds < 0 || seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    *ns = seconds * NS_PER_SECOND + fraction;
    return true;
}

static bool read_epoch(sb_str text, int64_t *ns)
{
    struct decimal number;
    int64_t whole;
    int scale = 9;

    if (!decimal_parse(text, &number) || number.negative || !decimal_scale(number, 0, &whole))
        return false;
    /* 10^11 is the year 5138 in seconds and 1973 in milliseconds. */
    for (; scale > 0 && whole >= 100000000000; whole /= 1000)
        scale -= 3;
    return decimal_scale(number, scale, ns);
}

bool timestamp_parse(sb_str text, GTimeZone *zone, int64_t *ns)
{
    if (text.len >= sizeof "1970-01-01T00:00" - 1 && (text.ptr[4] == '-' || text.ptr[4] == '/'))
        return read_rfc3339(text.ptr, text.ptr + text.len, zone, ns);
    return read_epoch(text, ns);
}
