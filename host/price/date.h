/* The dates of price tables: the start of a day in UTC, in nanoseconds since 1970. */
#ifndef HOST_PRICE_DATE_H
#define HOST_PRICE_DATE_H

#include <signalbus/base.h>
#include <stdbool.h>

struct date_text {
    char text[sizeof "2027-01-31"];
};

bool price_parse_date(sb_str text, int64_t *date_ns);
struct date_text price_date_text(int64_t date_ns);

/* The day of a time in seconds, or today if that is earlier. */
int64_t price_day_of(int64_t seconds);

#endif
