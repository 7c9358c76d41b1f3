/* Hours, days, weeks and months by the calendar of a time zone. */
#ifndef COMMON_PERIOD_H
#define COMMON_PERIOD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum unit {
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK, /* From Monday. */
    UNIT_MONTH,
};

/* Nanoseconds since 1970: from `from_ns` up to, but without, `to_ns`. */
struct span {
    int64_t from_ns;
    int64_t to_ns;
};

/* The period that holds `ts_ns`. */
struct span period_at(GTimeZone *zone, enum unit unit, int64_t ts_ns);

/* Numbers that period, more cheaply. Later periods have higher numbers, and the hour
 * that repeats when clocks go back has two. Saved budgets depend on these values. */
int64_t period_number(GTimeZone *zone, enum unit unit, int64_t ts_ns);

/* No period of this unit lasts longer, in any zone. */
int64_t period_longest_seconds(enum unit unit);

/* A time in the zone, by a pattern of g_date_time_format(). Free it. */
char *period_format(GTimeZone *zone, const char *pattern, int64_t ts_ns);

/* The name of the period that starts at `start_ns`, such as 2026-12-01. Free it. */
char *period_name(GTimeZone *zone, enum unit unit, int64_t start_ns);

/* For the message when period_parse() refuses a text. */
#define PERIOD_EXPECTED                                                                            \
    "a date (2026-12-01), a month (2026-12), a time (2026-12-01T09:30), today, yesterday, "        \
    "or a while ago (24h, 7d)"

/* Reads a day or a month as its span; and a time, or a duration before now, as an empty span. */
bool period_parse(const char *text, GTimeZone *zone, struct span *span);

#endif
