#include "common/steady_clock.h"
#include "runner.h"

static const int64_t DAY = 86400000;
static const int64_t START = 20000 * DAY;

static void a_jump_that_is_taken_back_changes_nothing(void)
{
    struct steady_clock clock = {0};

    CU_ASSERT_EQUAL(steady_clock_step(&clock, START, DAY), START);
    CU_ASSERT_EQUAL(steady_clock_step(&clock, START + 366 * DAY, 2 * DAY), START + DAY);
    CU_ASSERT_EQUAL(steady_clock_step(&clock, START - 363 * DAY, 3 * DAY), START - 363 * DAY);
    CU_ASSERT_EQUAL(steady_clock_step(&clock, START + 3 * DAY, 4 * DAY), START + 3 * DAY);
}

static void a_month_switched_off_is_believed_after_a_week(void)
{
    struct steady_clock clock = {0};

    steady_clock_step(&clock, START, 100 * DAY);
    for (int64_t day = 0; day < 7; day++)
        CU_ASSERT_EQUAL(steady_clock_step(&clock, START + (30 + day) * DAY, day * DAY),
                        START + day * DAY);
    CU_ASSERT_EQUAL(steady_clock_step(&clock, START + 37 * DAY, 7 * DAY), START + 37 * DAY);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(a_jump_that_is_taken_back_changes_nothing),
    UNIT_TEST(a_month_switched_off_is_believed_after_a_week),
    {0},
};
