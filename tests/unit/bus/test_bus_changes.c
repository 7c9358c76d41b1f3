/* Many types, many threads and many changes, and the memory that they leave. */
#include "support.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    TYPES = 5000,
    THREADS = 4,
    EMITS = 50 * 1000,
    SLACK_BYTES = 128 * 1024,
};

struct name {
    char text[32];
};

static struct name type_name(int number)
{
    struct name name;

    snprintf(name.text, sizeof name.text, "%.*s%d", number % 20, "com.example.Deployed", number);
    return name;
}

static void thousands_of_types_agree_with_a_model(void)
{
    static atomic_int calls[TYPES];
    static int registered[TYPES];
    sb_bus *bus = sb_bus_new(0);
    unsigned seed = 1;
    int wrong = 0;

    for (int step = 0; step < 20 * TYPES; step++) {
        int type = rand_r(&seed) % TYPES;
        int action = rand_r(&seed) % 8;
        struct name name = type_name(type);

        if (action < 4) {
            sb_bus_on(bus, name.text, count_call, &calls[type]);
            registered[type]++;
        } else if (action < 7) {
            sb_bus_off(bus, name.text, count_call, &calls[type]);
            registered[type] -= registered[type] > 0;
        } else {
            sb_bus_clear(bus, name.text);
            registered[type] = 0;
        }
        calls[type] = 0;
        emit_custom(bus, name.text);
        wrong += calls[type] != registered[type];
        wrong += sb_bus_handler_count(bus, name.text) != (size_t)registered[type];
    }
    CU_ASSERT_EQUAL(wrong, 0);
    sb_bus_free(bus);
}

static atomic_int passing_calls;
static atomic_int emitters_done;

/* Leaves the bus as it found it. */
static void churn(sb_bus *bus, int step)
{
    const char *types[] = {CALL, "Steady"};
    struct name fresh = type_name(step);

    sb_bus_on(bus, types[step % 2], count_call, &passing_calls);
    sb_bus_on(bus, fresh.text, count_call, &passing_calls);
    sb_bus_on_any(bus, count_call, &passing_calls);
    sb_bus_off(bus, types[step % 2], count_call, &passing_calls);
    sb_bus_clear(bus, fresh.text);
    sb_bus_off_any(bus, count_call, &passing_calls);
}

static void *emit_many(void *bus)
{
    for (int i = 0; i < EMITS; i++) {
        emit_call(bus);
        emit_custom(bus, "Steady");
        if (i % 64 == 0)
            churn(bus, i / 64);
    }
    emitters_done++;
    return NULL;
}

static void emit_in_threads_during(sb_bus *bus, void (*change)(sb_bus *, int))
{
    pthread_t threads[THREADS];

    emitters_done = 0;
    for (int i = 0; i < THREADS; i++)
        threads[i] = thread_spawn(emit_many, bus);
    for (int step = 0; emitters_done < THREADS; step++)
        change(bus, step);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void steady_handlers_miss_nothing_while_others_change(void)
{
    for (uint32_t flags = 0; flags <= SB_BUS_SERIAL; flags++) {
        sb_bus *bus = sb_bus_new(flags);
        atomic_int calls = 0;

        sb_bus_on(bus, CALL, count_call, &calls);
        sb_bus_on(bus, "Steady", count_call, &calls);
        emit_in_threads_during(bus, churn);
        CU_ASSERT_EQUAL(calls, 2 * THREADS * EMITS);
        sb_bus_free(bus);
    }
}

static void churn_and_clear_all(sb_bus *bus, int step)
{
    sb_bus_on(bus, "Steady", count_call, &passing_calls);
    churn(bus, step);
    sb_bus_clear(bus, NULL);
}

static void clearing_everything_is_safe_during_emits(void)
{
    sb_bus *bus = sb_bus_new(0);

    emit_in_threads_during(bus, churn_and_clear_all);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, "Steady") + sb_bus_handler_count(bus, NULL), 0);
    sb_bus_free(bus);
}

/* Present under a sanitizer, whose heap mallinfo2 does not see. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static size_t heap_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void *emit_once(void *bus)
{
    emit_call(bus);
    return NULL;
}

static void old_lists_are_freed_even_while_a_handler_blocks(void)
{
    sb_bus *bus = sb_bus_new(0);
    struct meeting meeting = {.size = 3};

    sb_bus_on(bus, CALL, meet, &meeting);
    sb_bus_on(bus, CALL, meet, &meeting);

    pthread_t blocked = thread_spawn(emit_once, bus);

    CU_ASSERT(await_count(&meeting.arrived, 2));

    size_t before = heap_bytes();

    for (int step = 0; step < 20 * 1000; step++)
        churn(bus, step);
    CU_ASSERT(heap_bytes() < before + SLACK_BYTES);
    meeting.arrived++;
    pthread_join(blocked, NULL);
    CU_ASSERT_EQUAL(meeting.met, 2);
    sb_bus_free(bus);
}

static pthread_key_t late_key;

static void emit_at_thread_exit(void *bus)
{
    emit_call(bus);
}

static void *emit_now_and_at_exit(void *bus)
{
    pthread_setspecific(late_key, bus);
    return emit_once(bus);
}

static void threads_that_exit_leave_nothing(void)
{
    sb_bus *bus = sb_bus_new(0);
    atomic_int calls = 0;
    size_t before = heap_bytes();

    pthread_key_create(&late_key, emit_at_thread_exit);
    sb_bus_on(bus, CALL, count_call, &calls);
    sb_bus_on(bus, CALL, count_call, &calls);
    for (int i = 0; i < 1500; i++)
        pthread_join(thread_spawn(emit_now_and_at_exit, bus), NULL);
    CU_ASSERT_EQUAL(calls, 4 * 1500);
    CU_ASSERT(heap_bytes() < before + SLACK_BYTES);
    CU_ASSERT(meeting_succeeds(bus, 2));
    pthread_key_delete(late_key);
    sb_bus_free(bus);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(thousands_of_types_agree_with_a_model),
    UNIT_TEST(steady_handlers_miss_nothing_while_others_change),
    UNIT_TEST(clearing_everything_is_safe_during_emits),
    UNIT_TEST(old_lists_are_freed_even_while_a_handler_blocks),
    UNIT_TEST(threads_that_exit_leave_nothing),
    {0},
};
