#include "common/period.h"

#include "common/clock.h"
#include "common/quantity.h"
#include "common/timestamp.h"
#include "common/zone.h"

enum {
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
    JULIAN_1970 = 719163, /* As GDate counts days. */
};

static int64_t seconds_to_ns(int64_t seconds)
{
    return seconds > INT64_MAX / NS_PER_SECOND ? INT64_MAX : seconds * NS_PER_SECOND;
}

/* The first moment at which the zone's clocks show that date. Some zones skip or repeat midnight.
 */
static int64_t start_of(GTimeZone *zone, const GDate *date)
{
    int64_t midnight = ((int64_t)g_date_get_julian(date) - JULIAN_1970) * DAY_S;
    int64_t start = INT64_MAX;

    for (int64_t near = midnight - DAY_S; near <= midnight + DAY_S; near += DAY_S) {
        int64_t guess = midnight - (zone_local_seconds(zone, near) - near);

        if (zone_local_seconds(zone, guess) >= midnight)
            start = MIN(start, guess);
    }
    return seconds_to_ns(start);
}

static struct span period_of_date(GTimeZone *zone, enum unit unit, GDate date)
{
    if (unit == UNIT_WEEK)
        g_date_subtract_days(&date, g_date_get_weekday(&date) - G_DATE_MONDAY);
    if (unit == UNIT_MONTH)
        g_date_set_day(&date, 1);
    int64_t from_ns = start_of(zone, &date);
    if (unit == UNIT_MONTH)
        g_date_add_months(&date, 1);
    else
        g_date_add_days(&date, unit == UNIT_WEEK ? 7 : 1);
    return (struct span){from_ns, start_of(zone, &date)};
}

/* Where clocks change in the middle of an hour, that cuts the hour short. */
static struct span hour_at(GTimeZone *zone, int64_t utc_s)
{
    int64_t offset = zone_local_seconds(zone, utc_s) - utc_s;
    int64_t from_s = utc_s - (utc_s + offset + DAY_S) % HOUR_S;
    int64_t to_s = from_s + HOUR_S;

    while (zone_local_seconds(zone, from_s) != from_s + offset)
        from_s++;
    while (zone_local_seconds(zone, to_s - 1) != to_s - 1 + offset)
        to_s--;
    return (struct span){seconds_to_ns(from_s), seconds_to_ns(to_s)};
}

struct span period_at(GTimeZone *zone, enum unit unit, int64_t ts_ns)
{
    int64_t utc_s = ts_ns / NS_PER_SECOND;
    struct span hour = hour_at(zone, utc_s);
    GDate date = {0};

    if (unit == UNIT_HOUR)
        return hour;
    g_date_set_julian(
        &date, (guint32)((zone_local_seconds(zone, utc_s) + DAY_S) / DAY_S + JULIAN_1970 - 1));
    struct span span = period_of_date(zone, unit, date);
    /* Where clocks once went back across midnight, the repeated minutes end with their hour. */
    span.to_ns = span.to_ns > ts_ns ? span.to_ns : hour.to_ns;
    return span;
}

int64_t period_number(GTimeZone *zone, enum unit unit, int64_t ts_ns)
{
    int64_t utc_s = ts_ns / NS_PER_SECOND;
    /* Since 1 January of year 1, a Monday. */
    int64_t local_s = (int64_t)(JULIAN_1970 - 1) * DAY_S + zone_local_seconds(zone, utc_s);
    int64_t day = local_s / DAY_S;
    GDate date = {0};

    if (unit == UNIT_HOUR)
        return utc_s - local_s % HOUR_S;
    if (unit != UNIT_MONTH)
        return unit == UNIT_DAY ? day : day / 7;
    g_date_set_julian(&date, (guint32)day + 1);
    return g_date_get_year(&date) * 12 + g_date_get_month(&date);
}

int64_t period_longest_seconds(enum unit unit)
{
    static const int64_t hours[] = {
        [UNIT_HOUR] = 1, [UNIT_DAY] = 24, [UNIT_WEEK] = 7 * 24, [UNIT_MONTH] = 31 * 24};
    const int64_t largest_clock_change = 2;

    return (hours[unit] + largest_clock_change) * HOUR_S;
}

char *period_format(GTimeZone *zone, const char *pattern, int64_t ts_ns)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(ts_ns / NS_PER_SECOND);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);

    return g_date_time_format(local, pattern);
}

char *period_name(GTimeZone *zone, enum unit unit, int64_t start_ns)
{
    static const char *const patterns[] = {"%FT%H:00%:z", "%F", "%F", "%Y-%m"};

    return period_format(zone, patterns[unit], start_ns);
}

static bool parse_date(const char *text, GTimeZone *zone, struct span *span)
{
    g_auto(GStrv) parts = g_strsplit(text, "-", -1);
    GDateYear year = (GDateYear)g_ascii_strtoull(parts[0], NULL, 10);
    GDateMonth month = (GDateMonth)g_ascii_strtoull(parts[1], NULL, 10);
    GDateDay day = parts[2] ? (GDateDay)g_ascii_strtoull(parts[2], NULL, 10) : 1;
    GDate date = {0};

    if (year < 1970 || !g_date_valid_dmy(day, month, year))
        return false;
    g_date_set_dmy(&date, day, month, year);
    *span = period_of_date(zone, parts[2] ? UNIT_DAY : UNIT_MONTH, date);
    return true;
}

bool period_parse(const char *typed, GTimeZone *zone, struct span *span)
{
    g_autofree char *text = g_strstrip(g_strdup(typed));
    int64_t now_ns = clock_wall_ns();
    int64_t ago_ms;

    if (g_regex_match_simple("^[0-9]{4}(-[0-9]{1,2}){1,2}$", text, 0, 0))
        return parse_date(text, zone, span);
    if (g_ascii_strcasecmp(text, "today") == 0 || g_ascii_strcasecmp(text, "yesterday") == 0) {
        *span = period_at(zone, UNIT_DAY, now_ns);
        if (g_ascii_strcasecmp(text, "yesterday") == 0)
            *span = period_at(zone, UNIT_DAY, span->from_ns - 1);
        return true;
    }
    if (g_ascii_strcasecmp(text, "now") == 0) {
        span->from_ns = now_ns;
    } else if (quantity_parse_ms(text, &ago_ms)) {
        span->from_ns = MAX(now_ns - ago_ms * NS_PER_MS, 0);
    } else if (strlen(text) < sizeof "1000000000" - 1 || /* 20261201 is no time in 1970. */
               !timestamp_parse(sb_str_of(text), zone, &span->from_ns)) {
        return false;
    }
    span->to_ns = span->from_ns;
    return true;
}
