/* The bus without memory, threads or membarrier. The linker routes its calls through here. */
#include "support.h"

#include <errno.h>
#include <stdarg.h>

static _Thread_local bool no_memory;
static atomic_bool no_membarrier;
static atomic_int threads_to_allow;
static atomic_int threads_to_refuse;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
long __real_syscall(long number, ...);

void *__wrap_malloc(size_t size)
{
    return no_memory ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return no_memory ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return no_memory ? NULL : __real_aligned_alloc(alignment, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (threads_to_allow-- <= 0 && threads_to_refuse-- > 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}

/* The bus's only raw system call is membarrier. */
long __wrap_syscall(long number, ...)
{
    va_list arguments;

    va_start(arguments, number);

    int command = va_arg(arguments, int);

    va_end(arguments);
    errno = ENOSYS;
    return no_membarrier ? -1 : __real_syscall(number, command, 0, 0);
}

static void without_memory_on_fails_and_changes_nothing(void)
{
    sb_bus *bus = sb_bus_new(0);
    atomic_int calls = 0;

    sb_bus_on(bus, CALL, count_call, &calls);
    no_memory = true;
    CU_ASSERT_PTR_NULL(sb_bus_new(0));
    CU_ASSERT_EQUAL(sb_bus_on(bus, CALL, count_call, &calls), SB_FAIL);
    CU_ASSERT_EQUAL(sb_bus_on(bus, "Custom", count_call, &calls), SB_FAIL);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, CALL), 1);
    sb_bus_clear(bus, NULL);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, CALL), 0);
    no_memory = false;
    sb_bus_free(bus);
}

static void *emit_without_memory(void *bus)
{
    no_memory = true;
    emit_call(bus);
    return NULL;
}

static void without_memory_emit_still_delivers(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 2};

    meeting_register(&meeting, bus, CALL);
    pthread_join(thread_spawn(emit_without_memory, bus), NULL);
    CU_ASSERT_EQUAL(meeting.met, 2);
    sb_bus_free(bus);
}

static void refused_helper_is_tried_again(void)
{
    sb_bus *bus = sb_bus_new(0);

    threads_to_allow = 1;
    threads_to_refuse = 5;
    CU_ASSERT(meeting_succeeds(bus, 2));
    CU_ASSERT(threads_to_refuse < 0);
    sb_bus_free(bus);
}

static void without_a_watcher_handlers_run_one_by_one(void)
{
    sb_bus *bus = sb_bus_new(0);
    atomic_int calls = 0;

    sb_bus_on(bus, CALL, count_call, &calls);
    sb_bus_on(bus, CALL, count_call, &calls);
    threads_to_refuse = 100;
    emit_call(bus);
    CU_ASSERT(calls == 2 && threads_to_refuse < 100);
    threads_to_refuse = 0;
    CU_ASSERT(meeting_succeeds(bus, 2));
    sb_bus_free(bus);
}

static void without_membarrier_only_a_serial_bus_is_made(void)
{
    atomic_int calls = 0;

    no_membarrier = true;
    CU_ASSERT(!sb_bus_new(0) && errno == ENOSYS);

    sb_bus *bus = sb_bus_new(SB_BUS_SERIAL);

    stderr_capture();
    for (int i = 0; i < 500; i++)
        sb_bus_on(bus, CALL, count_call, &calls);
    emit_call(bus);
    CU_ASSERT_EQUAL(line_count(stderr_release()), 1);
    CU_ASSERT_EQUAL(calls, 500);
    sb_bus_free(bus);
    no_membarrier = false;
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(without_memory_on_fails_and_changes_nothing),
    UNIT_TEST(without_memory_emit_still_delivers),
    UNIT_TEST(refused_helper_is_tried_again),
    UNIT_TEST(without_a_watcher_handlers_run_one_by_one),
    UNIT_TEST(without_membarrier_only_a_serial_bus_is_made),
    {0},
};
