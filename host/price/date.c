#include "price/date.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "price/schedule.h"

bool price_parse_date(sb_str text, int64_t *date_ns)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole = g_strdup_printf("%.*sT00:00:00Z", (int)text.len, text.ptr);

    return timestamp_parse(sb_str_of(whole), utc, date_ns);
}

struct date_text price_date_text(int64_t date_ns)
{
    struct date_text date = {0};

    sb_format_date(date.text, (uint32_t)(date_ns / SCHEDULE_DAY_NS));
    return date;
}

int64_t price_day_of(int64_t seconds)
{
    int64_t now = clock_wall_seconds();

    return CLAMP(seconds, 0, now) * NS_PER_SECOND / SCHEDULE_DAY_NS * SCHEDULE_DAY_NS;
}
