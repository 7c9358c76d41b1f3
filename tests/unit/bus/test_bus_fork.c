/* A forked child keeps the bus and its handlers. */
#include "support.h"

#include <sys/wait.h>
#include <unistd.h>

/* Present under ThreadSanitizer, which ends the child of a threaded process if it starts a
 * thread. */
void __tsan_init(void) __attribute__((weak));

static atomic_int calls;

static bool bus_works(sb_bus *bus)
{
    calls = 0;
    emit_call(bus);

    bool works = calls == 1 && (__tsan_init || meeting_succeeds(bus, 3));

    sb_bus_free(bus);
    return works;
}

static void *emit_blocking(void *bus)
{
    emit_custom(bus, "Blocking");
    return NULL;
}

static void child_works_without_the_parents_threads(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 3};

    sb_bus_on(bus, CALL, count_call, &calls);
    sb_bus_on(bus, "Blocking", meet, &meeting);
    sb_bus_on(bus, "Blocking", meet, &meeting);
    CU_ASSERT(meeting_succeeds(bus, 2));
    CU_ASSERT(await_no_thread_named("sb-bus-helper"));

    pthread_t blocked = thread_spawn(emit_blocking, bus);

    CU_ASSERT(await_count(&meeting.arrived, 2));
    CU_ASSERT(holds_in_child(bus_works, bus));
    meeting.arrived++;
    pthread_join(blocked, NULL);
    CU_ASSERT_EQUAL(meeting.met, 2);
    sb_bus_free(bus);
}

static atomic_bool stop;

/* Holds the lock of changes most of the time, and allocates nothing: a sanitizer's
 * allocator may not survive a fork. */
static void *change_until_stopped(void *bus)
{
    while (!stop)
        sb_bus_clear(bus, "Unused");
    return NULL;
}

static bool can_register(sb_bus *bus)
{
    return sb_bus_on(bus, CALL, count_call, &calls) == SB_OK;
}

static void fork_during_a_change_leaves_no_lock_held(void)
{
    sb_bus *bus = sb_bus_new(0);
    pthread_t changer = thread_spawn(change_until_stopped, bus);

    for (int i = 0; i < 20; i++) {
        sleep_ms(1);
        CU_ASSERT(holds_in_child(can_register, bus));
    }
    stop = true;
    pthread_join(changer, NULL);
    sb_bus_free(bus);
}

static pid_t child;

static sb_status fork_once_relieved(const sb_event *event, void *user)
{
    struct meeting *meeting = user;

    await_count(&meeting->arrived, 1);
    child = fork();
    if (child == 0)
        alarm(20);
    else
        meeting->arrived++;
    return SB_OK;
}

static void child_of_a_handler_does_not_wait_for_the_parents_helper(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 2};
    int status;

    sb_bus_on(bus, CALL, fork_once_relieved, &meeting);
    sb_bus_on(bus, CALL, meet, &meeting);
    emit_call(bus);
    if (child == 0)
        _exit(meeting.arrived != 1);
    CU_ASSERT(waitpid(child, &status, 0) == child && status == 0);
    CU_ASSERT_EQUAL(meeting.met, 1);
    sb_bus_free(bus);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(child_works_without_the_parents_threads),
    UNIT_TEST(fork_during_a_change_leaves_no_lock_held),
    UNIT_TEST(child_of_a_handler_does_not_wait_for_the_parents_helper),
    {0},
};
