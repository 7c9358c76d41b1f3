#include "calendar.h"

/* From Monday 1 January of year 1, where GDate counts from, to 1970. */
#define YEAR_1_TO_1970 ((int64_t)719162 * DAY_SECONDS)

int64_t calendar_number(const struct calendar *calendar, int64_t time)
{
    int interval = g_time_zone_find_interval(calendar->zone, G_TIME_TYPE_UNIVERSAL, time);
    int64_t local = YEAR_1_TO_1970 + time + g_time_zone_get_offset(calendar->zone, interval);
    int64_t day = local / DAY_SECONDS;
    GDate date = {0};

    if (calendar->unit == UNIT_HOUR)
        return time - local % HOUR_SECONDS;
    if (calendar->unit != UNIT_MONTH)
        return calendar->unit == UNIT_DAY ? day : day / 7;
    g_date_set_julian(&date, (guint32)day + 1);
    return g_date_get_year(&date) * 12 + g_date_get_month(&date);
}

int64_t calendar_longest(const struct calendar *calendar)
{
    static const int64_t hours[] = {
        [UNIT_HOUR] = 1, [UNIT_DAY] = 24, [UNIT_WEEK] = 7 * 24, [UNIT_MONTH] = 31 * 24};
    const int64_t largest_clock_change = 2;

    return (hours[calendar->unit] + largest_clock_change) * HOUR_SECONDS;
}

/* Bisects, because some zones skip midnight and others have it twice. */
static int64_t first_second_after(const struct calendar *calendar, int64_t number, int64_t near)
{
    int64_t low = near - calendar_longest(calendar);
    int64_t high = near + calendar_longest(calendar);

    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;

        *(calendar_number(calendar, middle) > number ? &high : &low) = middle;
    }
    return high;
}

int64_t calendar_start(const struct calendar *calendar, int64_t time)
{
    return first_second_after(calendar, calendar_number(calendar, time) - 1, time);
}

int64_t calendar_end(const struct calendar *calendar, int64_t time)
{
    return first_second_after(calendar, calendar_number(calendar, time), time);
}

char *calendar_format(const struct calendar *calendar, int64_t time, const char *format)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, calendar->zone);

    return g_date_time_format(local, format);
}
