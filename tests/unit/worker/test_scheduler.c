#include "common/clock.h"
#include "runner.h"
#include "worker/scheduler.h"

enum {
    FROM = 1000,
    STRIDE = 500
};

static struct uncommitted moved_by(uint64_t bytes)
{
    return (struct uncommitted){FROM, {FROM + bytes, 7}, STRIDE};
}

static void commits_take_a_bounded_share_of_the_time(void)
{
    struct scheduler scheduler = {.durable = true};
    struct uncommitted work = {.has_changes = true};

    scheduler_note_commit(&scheduler, 100, 101);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&scheduler, &work), 151);
    scheduler_note_commit(&scheduler, 100, 200);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&scheduler, &work), 600);
    scheduler_note_commit(&scheduler, 100, 9000);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&scheduler, &work), 10000);
}

static void a_position_alone_is_committed_late_unless_it_moved_far(void)
{
    struct scheduler disk = {.durable = true, .next_commit_ms = 100};
    struct scheduler memory = {.next_commit_ms = 100};
    struct uncommitted none = moved_by(0), near = moved_by(STRIDE), far = moved_by(STRIDE + 1);

    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&disk, &none), CLOCK_NEVER);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&disk, &near), 5100);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&disk, &far), 100);
    CU_ASSERT_EQUAL(scheduler_commit_due_ms(&memory, &far), 0);
    CU_ASSERT_FALSE(scheduler_commits_before_rest(&disk, &near));
    CU_ASSERT_TRUE(scheduler_commits_before_rest(&memory, &near));
    memory.wanted_events = 1;
    CU_ASSERT_FALSE(scheduler_commits_before_rest(&memory, &near));
}

static void a_hold_is_released_only_in_memory_with_all_committed(void)
{
    struct scheduler disk = {.durable = true}, memory = {0};
    struct uncommitted work = moved_by(0);

    CU_ASSERT_FALSE(scheduler_parking(&disk, &work, 1).releases);
    CU_ASSERT_TRUE(scheduler_parking(&memory, &work, 1).releases);
    CU_ASSERT_TRUE(scheduler_parking(&memory, &work, 1).acknowledges);
    work.has_changes = true;
    CU_ASSERT_FALSE(scheduler_parking(&memory, &work, 1).releases);
    CU_ASSERT_FALSE(scheduler_parking(&memory, &work, 1).acknowledges);
}

static void a_parked_worker_wakes_in_time_to_commit(void)
{
    struct scheduler disk = {.durable = true};
    struct uncommitted none = moved_by(0), near = moved_by(10), far = moved_by(STRIDE + 1);

    CU_ASSERT_EQUAL(scheduler_parking(&disk, &none, 1).wake_offset, FROM + 1);
    CU_ASSERT_EQUAL(scheduler_parking(&disk, &near, 1).wake_offset, FROM + STRIDE + 1);
    CU_ASSERT_EQUAL(scheduler_parking(&disk, &far, 1).wake_offset, UINT64_MAX);
}

static void only_a_busy_worker_naps(void)
{
    struct scheduler scheduler = {0};

    scheduler_note_rest(&scheduler, 1000);
    scheduler.wanted_events = 1;
    CU_ASSERT_EQUAL(scheduler_nap_us(&scheduler), 0);
    scheduler.wanted_events = 10;
    CU_ASSERT(scheduler_nap_us(&scheduler) > 0 && scheduler_nap_us(&scheduler) < 1000);
    scheduler_note_rest(&scheduler, 0);
    CU_ASSERT_EQUAL(scheduler_nap_us(&scheduler), 0);
}

static void it_is_pushed_back_until_there_is_room(void)
{
    struct scheduler scheduler = {0};

    scheduler_note_offer(&scheduler, false, 100, 100);
    CU_ASSERT_EQUAL(scheduler.state, SCHEDULER_PUSHED_BACK);
    CU_ASSERT_FALSE(scheduler_is_ending(&scheduler));
    CU_ASSERT_EQUAL(scheduler_offer_due_ms(&scheduler), 150);
    scheduler_note_offer(&scheduler, false, 150, 1150);
    CU_ASSERT_EQUAL(scheduler_offer_due_ms(&scheduler), 1650);
    scheduler_note_offer(&scheduler, true, 2150, 2150);
    CU_ASSERT_EQUAL(scheduler.state, SCHEDULER_DELIVERING);
    CU_ASSERT_EQUAL(scheduler_offer_due_ms(&scheduler), CLOCK_NEVER);
}

static void nothing_undoes_an_ending(void)
{
    struct scheduler scheduler = {0};

    scheduler_interrupt(&scheduler, false);
    scheduler_note_offer(&scheduler, true, 0, 0);
    CU_ASSERT_EQUAL(scheduler.state, SCHEDULER_INTERRUPTED);
    scheduler_interrupt(&scheduler, true);
    scheduler_interrupt(&scheduler, false);
    CU_ASSERT_EQUAL(scheduler.state, SCHEDULER_TORN);
}

static void pauses_double_up_to_a_limit(void)
{
    CU_ASSERT_EQUAL(scheduler_retry_pause_ms(1, 0), 50);
    CU_ASSERT_EQUAL(scheduler_retry_pause_ms(3, -1), 200);
    CU_ASSERT_EQUAL(scheduler_retry_pause_ms(1000, 0), 15000);
    CU_ASSERT_EQUAL(scheduler_retry_pause_ms(1, INT64_MAX), 3600000);
    CU_ASSERT_EQUAL(scheduler_timer_pause_ms(0, 50), 50);
    CU_ASSERT_EQUAL(scheduler_timer_pause_ms(1000, 50), 2000);
    CU_ASSERT_EQUAL(scheduler_timer_pause_ms(5, 60000), 60000);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(commits_take_a_bounded_share_of_the_time),
    UNIT_TEST(a_position_alone_is_committed_late_unless_it_moved_far),
    UNIT_TEST(a_hold_is_released_only_in_memory_with_all_committed),
    UNIT_TEST(a_parked_worker_wakes_in_time_to_commit),
    UNIT_TEST(only_a_busy_worker_naps),
    UNIT_TEST(it_is_pushed_back_until_there_is_room),
    UNIT_TEST(nothing_undoes_an_ending),
    UNIT_TEST(pauses_double_up_to_a_limit),
    {0},
};
