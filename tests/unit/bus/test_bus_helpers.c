/* When the bus uses threads of its own, and when it does not. */
#include "support.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

static void handlers_that_wait_for_each_other_finish(void)
{
    sb_bus *bus = sb_bus_new(0);

    CU_ASSERT(meeting_succeeds(bus, 2));
    CU_ASSERT(meeting_succeeds(bus, 8));
    CU_ASSERT(meeting_succeeds(bus, 64));
    CU_ASSERT(await_no_thread_named("sb-bus-helper"));
    sb_bus_free(bus);
}

static void typed_and_any_handlers_meet(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 3};

    sb_bus_on(bus, CALL, meet, &meeting);
    sb_bus_on_any(bus, meet, &meeting);
    sb_bus_on_any(bus, meet, &meeting);
    emit_call(bus);
    CU_ASSERT_EQUAL(meeting.met, 3);
    sb_bus_free(bus);
}

static void handlers_meet_across_nested_emits(void)
{
    sb_bus *outer = sb_bus_new(0);
    sb_bus *inner = sb_bus_new(0);
    struct meeting meeting = {.size = 4};

    for (int i = 0; i < 2; i++) {
        sb_bus_on(outer, CALL, forward_as_call, inner);
        sb_bus_on(inner, CALL, meet, &meeting);
    }
    emit_call(outer);
    CU_ASSERT_EQUAL(meeting.met, 4);
    sb_bus_free(inner);
    sb_bus_free(outer);
}

struct visit {
    int sleep_ms;
    pthread_t thread;
    bool blocks_sigterm;
    bool finished;
};

static sb_status note_visit(const sb_event *event, void *user)
{
    struct visit *visit = user;
    sigset_t blocked;

    if (visit->sleep_ms)
        sleep_ms(visit->sleep_ms);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    visit->blocks_sigterm = sigismember(&blocked, SIGTERM);
    visit->thread = pthread_self();
    visit->finished = true;
    return SB_OK;
}

static void emit_waits_for_its_helper_which_takes_no_signals(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 2};
    struct visit first = {0};
    struct visit last = {.sleep_ms = 50};

    sb_bus_on(bus, CALL, note_visit, &first);
    meeting_register(&meeting, bus, CALL);
    sb_bus_on(bus, CALL, note_visit, &last);
    emit_call(bus);
    CU_ASSERT(pthread_equal(first.thread, pthread_self()) && !first.blocks_sigterm);
    CU_ASSERT(last.finished && last.blocks_sigterm);
    CU_ASSERT(!pthread_equal(last.thread, pthread_self()));
    sb_bus_free(bus);
}

/* Not always: to the watcher, a thread that waits for a CPU looks blocked. */
static void quick_handlers_stay_on_the_callers_thread(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct visit visits[2] = {0};
    int stayed = 0;

    sb_bus_on(bus, CALL, note_visit, &visits[0]);
    sb_bus_on(bus, CALL, note_visit, &visits[1]);
    for (int i = 0; i < 10000; i++) {
        emit_call(bus);
        stayed += pthread_equal(visits[1].thread, pthread_self()) != 0;
    }
    CU_ASSERT(stayed > 9000);
    sb_bus_free(bus);
}

static void serial_bus_and_lone_handler_start_no_thread(void)
{
    sb_bus *serial = sb_bus_new(SB_BUS_SERIAL);
    sb_bus *lone = sb_bus_new(0);
    struct visit visits[3] = {{.sleep_ms = 20}, {0}, {.sleep_ms = 20}};

    sb_bus_on(serial, CALL, note_visit, &visits[0]);
    sb_bus_on(serial, CALL, note_visit, &visits[1]);
    sb_bus_on(lone, CALL, note_visit, &visits[2]);
    emit_call(serial);
    emit_call(lone);
    CU_ASSERT(pthread_equal(visits[1].thread, pthread_self()));
    CU_ASSERT_EQUAL(threads_named("sb-bus-watcher"), 0);
    sb_bus_free(lone);
    sb_bus_free(serial);
}

static bool watcher_falls_asleep(void)
{
    for (int tries = 0; tries < 50; tries++) {
        long switches = thread_switches("sb-bus-");

        sleep_ms(100);
        if (thread_switches("sb-bus-") == switches)
            return true;
    }
    return false;
}

static void idle_bus_sleeps_and_wakes_again(void)
{
    sb_bus *bus = sb_bus_new(0);

    CU_ASSERT(meeting_succeeds(bus, 2));
    CU_ASSERT_EQUAL(threads_named("sb-bus-watcher"), 1);
    CU_ASSERT(watcher_falls_asleep());
    CU_ASSERT(meeting_succeeds(bus, 2));
    /* Emits that come just as it is falling asleep. */
    for (int i = 0; i < 60; i++) {
        sleep_ms(2 + i % 6);
        CU_ASSERT(meeting_succeeds(bus, 2));
    }
    sb_bus_free(bus);
}

static void watcher_ends_with_the_last_bus(void)
{
    sb_bus *first = sb_bus_new(0);
    sb_bus *second = sb_bus_new(0);

    CU_ASSERT(meeting_succeeds(first, 2));
    sb_bus_free(first);
    CU_ASSERT(meeting_succeeds(second, 2));
    sb_bus_free(second);
    CU_ASSERT(await_no_thread_named("sb-bus-"));
}

struct napper {
    unsigned seed;
    int calls; /* Not atomic: emit must order one call before the next. */
};

static sb_status nap_about_a_tick(const sb_event *event, void *user)
{
    struct napper *napper = user;

    if (rand_r(&napper->seed) % 3 == 0)
        nanosleep(&(struct timespec){.tv_nsec = rand_r(&napper->seed) % 2500000}, NULL);
    napper->calls++;
    return SB_OK;
}

static void *emit_to_nappers(void *exact)
{
    sb_bus *bus = sb_bus_new(0);
    struct napper nappers[6] = {0};

    for (unsigned i = 0; i < 6; i++) {
        nappers[i].seed = i;
        sb_bus_on(bus, CALL, nap_about_a_tick, &nappers[i]);
    }
    for (int emits = 1; emits <= 300; emits++) {
        emit_call(bus);
        for (int i = 0; i < 6; i++)
            *(atomic_int *)exact += nappers[i].calls == emits;
    }
    sb_bus_free(bus);
    return NULL;
}

static void handover_that_races_the_caller_runs_each_handler_once(void)
{
    pthread_t threads[8];
    atomic_int exact = 0;

    for (int i = 0; i < 8; i++)
        threads[i] = thread_spawn(emit_to_nappers, &exact);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    CU_ASSERT_EQUAL(exact, 8 * 300 * 6);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(serial_bus_and_lone_handler_start_no_thread),
    UNIT_TEST(handlers_that_wait_for_each_other_finish),
    UNIT_TEST(typed_and_any_handlers_meet),
    UNIT_TEST(handlers_meet_across_nested_emits),
    UNIT_TEST(emit_waits_for_its_helper_which_takes_no_signals),
    UNIT_TEST(quick_handlers_stay_on_the_callers_thread),
    UNIT_TEST(idle_bus_sleeps_and_wakes_again),
    UNIT_TEST(watcher_ends_with_the_last_bus),
    UNIT_TEST(handover_that_races_the_caller_runs_each_handler_once),
    {0},
};
