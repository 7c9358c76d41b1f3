#include "runner.h"
#include "supervise/lifecycle.h"

static enum blame crash(struct lifecycle *lifecycle, enum phase phase, uint64_t seq,
                        uint64_t uncommitted)
{
    struct death death = {ENDED_DEAD, .phase = phase, .seq = seq, .acked_seq = seq - uncommitted,
                          .uncommitted = uncommitted};

    return lifecycle_note_death(lifecycle, &death);
}

static void three_deaths_on_one_event_condemn_it(void)
{
    struct lifecycle lifecycle = {.durable = true};

    CU_ASSERT_EQUAL(crash(&lifecycle, PHASE_HANDLER, 4, 0), BLAME_SUSPECT);
    CU_ASSERT_EQUAL(crash(&lifecycle, PHASE_HANDLER, 5, 0), BLAME_SUSPECT);
    CU_ASSERT_EQUAL(crash(&lifecycle, PHASE_FLUSH, 5, 1), BLAME_SUSPECT);
    CU_ASSERT_EQUAL(lifecycle.search.condemned, 0);
    CU_ASSERT_EQUAL(crash(&lifecycle, PHASE_HANDLER, 5, 0), BLAME_CONDEMNED);
    CU_ASSERT_EQUAL(lifecycle.search.condemned, 5);
}

static void no_event_is_blamed_for_a_timer_or_a_slow_stop(void)
{
    struct lifecycle lifecycle = {.durable = true};
    struct death slow = {ENDED_DEAD, .missed_deadline = true, .phase = PHASE_HANDLER, .seq = 5};

    CU_ASSERT_EQUAL(crash(&lifecycle, PHASE_CALLBACK, 5, 1), BLAME_NO_EVENT);
    CU_ASSERT_EQUAL(lifecycle_note_death(&lifecycle, &slow), BLAME_NO_EVENT);
    CU_ASSERT_EQUAL(lifecycle.search.suspect, 0);
}

static void a_flush_that_dies_twice_on_the_same_events_leads_to_single_commits(void)
{
    struct lifecycle lifecycle = {.durable = true};

    crash(&lifecycle, PHASE_FLUSH, 100, 20);
    crash(&lifecycle, PHASE_FLUSH, 500, 20);
    CU_ASSERT_EQUAL(lifecycle.search.single_commits, 0);
    crash(&lifecycle, PHASE_FLUSH, 510, 30);
    CU_ASSERT_EQUAL(lifecycle.search.single_commits, 30);
}

static void a_flush_that_fails_leads_there_at_once(void)
{
    struct lifecycle lifecycle = {.durable = true};

    lifecycle_note_death(&lifecycle, &(struct death){ENDED_FLUSH, .uncommitted = 8});
    CU_ASSERT_EQUAL(lifecycle.search.single_commits, 8);
}

static void the_daemon_pauses_where_run_gives_up(void)
{
    struct lifecycle daemon = {.durable = true}, run = {0};

    for (int deaths = 0; deaths < 100; deaths++) {
        CU_ASSERT_EQUAL(lifecycle_next_state(&daemon),
                        deaths < 10 ? STATE_RESTARTING : STATE_PAUSED);
        CU_ASSERT_EQUAL(lifecycle_next_state(&run),
                        deaths < 10 ? STATE_RESTARTING : STATE_GIVEN_UP);
        CU_ASSERT_EQUAL(lifecycle_pause_ms(&daemon) > 0, deaths > 1);
        CU_ASSERT_EQUAL(lifecycle_pause_ms(&run), 0);
        crash(&daemon, PHASE_INIT, 0, 0);
        crash(&run, PHASE_INIT, 0, 0);
    }
    CU_ASSERT_EQUAL(lifecycle_pause_ms(&daemon), 30000);
}

static void progress_or_a_long_life_starts_the_count_again(void)
{
    const struct death deaths[] = {{ENDED_DEAD, .handled_any = true},
                                   {ENDED_DEAD, .lived_ms = 61000}};

    for (size_t i = 0; i < G_N_ELEMENTS(deaths); i++) {
        struct lifecycle lifecycle = {.durable = true, .deaths = 50};

        lifecycle_note_death(&lifecycle, &deaths[i]);
        CU_ASSERT_EQUAL(lifecycle_next_state(&lifecycle), STATE_RESTARTING);
        CU_ASSERT_EQUAL(lifecycle_pause_ms(&lifecycle), 0);
    }
}

static void run_gives_up_on_a_stuck_worker_but_waits_out_a_shortage(void)
{
    struct lifecycle stuck = {0}, short_of_room = {0};

    lifecycle_note_death(&stuck, &(struct death){ENDED_STUCK});
    CU_ASSERT_EQUAL(lifecycle_next_state(&stuck), STATE_GIVEN_UP);
    lifecycle_note_failed_launch(&short_of_room);
    lifecycle_note_failed_launch(&short_of_room);
    CU_ASSERT_EQUAL(lifecycle_next_state(&short_of_room), STATE_RESTARTING);
    CU_ASSERT(lifecycle_pause_ms(&short_of_room) > 0);
}

static void being_ready_does_not_end_a_pause(void)
{
    CU_ASSERT_EQUAL(state_when_ready(STATE_RESTARTING), STATE_RUNNING);
    CU_ASSERT_EQUAL(state_when_ready(STATE_PAUSED), STATE_PAUSED);
    CU_ASSERT_FALSE(state_is_working(STATE_PAUSED));
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(three_deaths_on_one_event_condemn_it),
    UNIT_TEST(no_event_is_blamed_for_a_timer_or_a_slow_stop),
    UNIT_TEST(a_flush_that_dies_twice_on_the_same_events_leads_to_single_commits),
    UNIT_TEST(a_flush_that_fails_leads_there_at_once),
    UNIT_TEST(the_daemon_pauses_where_run_gives_up),
    UNIT_TEST(progress_or_a_long_life_starts_the_count_again),
    UNIT_TEST(run_gives_up_on_a_stuck_worker_but_waits_out_a_shortage),
    UNIT_TEST(being_ready_does_not_end_a_pause),
    {0},
};
