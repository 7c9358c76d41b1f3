/* Calendar periods in a time zone. Times are seconds since 1970. */
#ifndef BUDGET_CALENDAR_H
#define BUDGET_CALENDAR_H

#include <glib.h>
#include <stdint.h>

enum {
    HOUR_SECONDS = 3600,
    DAY_SECONDS = 24 * HOUR_SECONDS,
};

enum unit {
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK, /* From Monday. */
    UNIT_MONTH,
};

struct calendar {
    GTimeZone *zone;
    enum unit unit;
};

/* Names the period that holds `time`. Later periods have higher numbers. The
 * hour that repeats when clocks go back is two periods. */
int64_t calendar_number(const struct calendar *calendar, int64_t time);

/* The first second of the period that holds `time`, and of the next one. */
int64_t calendar_start(const struct calendar *calendar, int64_t time);
int64_t calendar_end(const struct calendar *calendar, int64_t time);

/* No period of this calendar lasts longer. */
int64_t calendar_longest(const struct calendar *calendar);

/* Formats `time` in the calendar's zone, as g_date_time_format() does. */
char *calendar_format(const struct calendar *calendar, int64_t time, const char *format);

#endif
