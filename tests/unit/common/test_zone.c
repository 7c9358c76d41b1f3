#include "common/clock.h"
#include "common/period.h"
#include "common/zone.h"
#include "runner.h"

static void an_offset_is_ahead_of_utc(void)
{
    static const struct {
        const char *name;
        int minutes;
    } cases[] = {
        {"UTC+2", 120},   {"utc+02:00", 120},   {"GMT +2", 120},     {"+2", 120},
        {"+0200", 120},   {"UTC+5:45", 345},    {"UTC+530", 330},    {"GMT-8", -480},
        {"-03:30", -210}, {"UTC\u22125", -300}, {"utc", 0},          {"GMT", 0},
        {"GMT0", 0},      {"UTC+0", 0},         {"Asia/Tokyo", 540}, {"Etc/GMT+2", -120},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GTimeZone) zone = zone_parse(cases[i].name);

        CU_ASSERT(zone && zone_local_seconds(zone, 0) == cases[i].minutes * 60);
    }
}

/* Debian 13 has such names in a package of their own. */
static void an_old_name_is_taken_where_the_system_has_it(void)
{
    g_autoptr(GTimeZone) known = g_time_zone_new_identifier("EST5EDT");
    g_autoptr(GTimeZone) zone = zone_parse("EST5EDT");

    CU_ASSERT_EQUAL(zone != NULL, known != NULL);
}

static void an_unclear_zone_is_refused(void)
{
    static const char *const names[] = {"CET+1",   "UTC2",   "UTC+",  "UTC+25", "+2:75",
                                        "UTC+5.5", "UTC+2h", "Paris", "2"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GTimeZone) zone = zone_parse(names[i]);

        CU_ASSERT_PTR_NULL(zone);
    }
}

static void numbers_change_where_periods_do(void)
{
    static const char *const names[] = {"America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu"};
    const int64_t start_of_2026_ns = (int64_t)1767225600 * NS_PER_SECOND;
    const int64_t year_ns = (int64_t)365 * 86400 * NS_PER_SECOND;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GTimeZone) zone = zone_parse(names[i]);

        for (enum unit unit = UNIT_HOUR; unit <= UNIT_MONTH; unit++) {
            for (int64_t at = start_of_2026_ns; at < start_of_2026_ns + year_ns;) {
                struct span span = period_at(zone, unit, at);
                int64_t number = period_number(zone, unit, span.from_ns);

                CU_ASSERT_EQUAL(period_number(zone, unit, span.to_ns - 1), number);
                CU_ASSERT(period_number(zone, unit, span.to_ns) > number);
                at = span.to_ns;
            }
        }
    }
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(an_offset_is_ahead_of_utc),
    UNIT_TEST(an_old_name_is_taken_where_the_system_has_it),
    UNIT_TEST(an_unclear_zone_is_refused),
    UNIT_TEST(numbers_change_where_periods_do),
    {0},
};
