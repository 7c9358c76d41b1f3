/* Which handlers an emit runs, and in what order. */
#include "support.h"

#include <errno.h>

/* Runs `check` on a new bus for each mode, with a built-in and a custom type. */
static void in_each_setting(void (*check)(sb_bus *bus, const char *type, const sb_event *event))
{
    const sb_model_call_complete call = {.base.kind = SB_KIND_MODEL_CALL_COMPLETE};
    const sb_event custom = {.type = sb_str_of("Deployed")};

    for (int i = 0; i < 4; i++) {
        sb_bus *bus = sb_bus_new(i % 2 ? SB_BUS_SERIAL : 0);

        check(bus, i < 2 ? CALL : custom.type.ptr, i < 2 ? &call.base : &custom);
        sb_bus_free(bus);
    }
}

#define BUS_TEST(name)                                                                             \
    static void name##_check(sb_bus *bus, const char *type, const sb_event *event);                \
    static void name(void)                                                                         \
    {                                                                                              \
        in_each_setting(name##_check);                                                             \
    }                                                                                              \
    static void name##_check(sb_bus *bus, const char *type, const sb_event *event)

static sb_status keep_event(const sb_event *event, void *kept)
{
    *(const sb_event **)kept = event;
    return SB_OK;
}

BUS_TEST(handler_gets_the_event_and_its_user)
{
    const sb_event *kept = NULL;

    CU_ASSERT_EQUAL(sb_bus_on(bus, type, keep_event, &kept), SB_OK);
    sb_bus_emit(bus, event);
    CU_ASSERT_PTR_EQUAL(kept, event);
}

BUS_TEST(without_handlers_nothing_happens)
{
    stderr_capture();
    sb_bus_emit(bus, event);
    sb_bus_off(bus, type, count_call, NULL);
    sb_bus_off_any(bus, count_call, NULL);
    sb_bus_clear(bus, type);
    CU_ASSERT_STRING_EQUAL(stderr_release(), "");
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, type), 0);
}

BUS_TEST(only_the_exact_type_is_heard)
{
    const char *others[] = {SB_MODEL_CALL_STARTED, "modelcallcomplete", "Deploy", "Deployed2", ""};
    atomic_int calls = 0;

    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        sb_bus_on(bus, others[i], count_call, &calls);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(calls, 0);
    emit_custom(bus, "");
    CU_ASSERT_EQUAL(calls, 1);
}

BUS_TEST(registered_twice_runs_twice_and_off_removes_one)
{
    atomic_int calls = 0;
    atomic_int stranger = 0;

    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_off(bus, type, count_call, &stranger);
    sb_bus_off(bus, type, keep_event, &calls);
    sb_bus_off_any(bus, count_call, &calls);
    for (int left = 2; left >= 0; left--) {
        calls = 0;
        sb_bus_emit(bus, event);
        CU_ASSERT_EQUAL(calls, left);
        CU_ASSERT_EQUAL(sb_bus_handler_count(bus, type), (size_t)left);
        sb_bus_off(bus, type, count_call, &calls);
    }
}

BUS_TEST(any_hears_every_type_and_is_counted_apart)
{
    atomic_int calls = 0;

    CU_ASSERT_EQUAL(sb_bus_on_any(bus, count_call, &calls), SB_OK);
    sb_bus_emit(bus, event);
    emit_custom(bus, "Other");
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, type), 0);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, NULL), 1);
    sb_bus_off_any(bus, count_call, &calls);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(calls, 2);
}

BUS_TEST(clear_removes_one_type_or_everything)
{
    atomic_int calls = 0;

    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_on(bus, "Other", count_call, &calls);
    sb_bus_on_any(bus, count_call, &calls);
    sb_bus_clear(bus, type);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(calls, 1);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, "Other"), 1);
    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_clear(bus, NULL);
    sb_bus_emit(bus, event);
    emit_custom(bus, "Other");
    CU_ASSERT_EQUAL(calls, 1);
}

static sb_status fail(const sb_event *event, void *user)
{
    return SB_RETRY;
}

BUS_TEST(failure_is_printed_and_stops_nothing)
{
    atomic_int calls = 0;

    stderr_capture();
    sb_bus_on(bus, type, fail, NULL);
    sb_bus_emit(bus, event);
    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_emit(bus, event);

    const char *text = stderr_release();

    CU_ASSERT_EQUAL(calls, 1);
    CU_ASSERT_EQUAL(line_count(text), 2);
    CU_ASSERT(strstr(text, type) && strstr(text, "failed with status 2\n"));
}

struct change {
    sb_bus *bus;
    const char *type;
    atomic_int old_calls;
    atomic_int new_calls;
};

static sb_status replace_handlers(const sb_event *event, void *user)
{
    struct change *change = user;

    sb_bus_off(change->bus, change->type, count_call, &change->old_calls);
    sb_bus_clear(change->bus, NULL);
    /* Enough changes that the lists of this emit would be freed if they could be. */
    for (int i = 0; i < 2000; i++) {
        sb_bus_clear(change->bus, change->type);
        sb_bus_on(change->bus, change->type, count_call, &change->new_calls);
    }
    return sb_bus_on_any(change->bus, count_call, &change->new_calls);
}

BUS_TEST(change_during_an_emit_applies_from_the_next)
{
    struct change change = {bus, type};

    sb_bus_on(bus, type, replace_handlers, &change);
    sb_bus_on(bus, type, count_call, &change.old_calls);
    sb_bus_on_any(bus, count_call, &change.old_calls);
    sb_bus_emit(bus, event);
    CU_ASSERT(change.old_calls == 2 && change.new_calls == 0);
    sb_bus_emit(bus, event);
    CU_ASSERT(change.old_calls == 2 && change.new_calls == 2);
}

BUS_TEST(lone_handler_may_remove_itself)
{
    struct change change = {bus, type};

    sb_bus_on(bus, type, replace_handlers, &change);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(change.new_calls, 0);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(change.new_calls, 2);
}

static atomic_int depth;

static sb_status emit_deeper(const sb_event *event, void *bus)
{
    if (++depth < 200)
        sb_bus_emit(bus, event);
    return SB_OK;
}

BUS_TEST(emits_nest)
{
    atomic_int calls = 0;

    depth = 0;
    sb_bus_on(bus, type, emit_deeper, bus);
    sb_bus_on(bus, type, count_call, &calls);
    sb_bus_emit(bus, event);
    CU_ASSERT_EQUAL(calls, 200);
}

static char order[8];

static sb_status append_letter(const sb_event *event, void *letter)
{
    order[strlen(order)] = *(const char *)letter;
    return SB_OK;
}

static void handlers_go_in_order_and_off_takes_the_first(void)
{
    static char letters[] = "abz";
    sb_bus *bus = sb_bus_new(SB_BUS_SERIAL);

    sb_bus_on_any(bus, append_letter, &letters[2]);
    for (int i = 0; i < 4; i++)
        sb_bus_on(bus, CALL, append_letter, &letters[i % 2]);
    sb_bus_off(bus, CALL, append_letter, &letters[1]);
    emit_call(bus);
    CU_ASSERT_STRING_EQUAL(order, "aabz");
    sb_bus_free(bus);
}

static void each_built_in_name_has_its_kind(void)
{
    const char *names[] = {SB_MODEL_CALL_STARTED, SB_MODEL_CALL_COMPLETE, SB_TOOL_CALL_STARTED,
                           SB_TOOL_CALL_COMPLETE, SB_AGENT_RUN_COMPLETE,  SB_MODEL_CALL_FAILED,
                           SB_AMENDMENT,          "OfALaterVersion"};
    atomic_int calls[8] = {0};
    sb_bus *bus = sb_bus_new(0);

    for (uint32_t i = 0; i < 8; i++)
        sb_bus_on(bus, names[i], count_call, &calls[i]);
    for (uint32_t i = 0; i < 8; i++) {
        sb_bus_emit(bus, &(sb_event){.kind = i + 1, .type = sb_str_of(names[i])});
        CU_ASSERT_EQUAL(calls[i], 1);
    }
    sb_bus_free(bus);
}

/* Its handlers would read past the end of the event. */
static void custom_event_with_a_built_in_name_is_reported(void)
{
    sb_bus *bus = sb_bus_new(0);
    atomic_int calls = 0;

    sb_bus_on(bus, CALL, count_call, &calls);
    stderr_capture();
    emit_custom(bus, CALL);
    CU_ASSERT_PTR_NOT_NULL(strstr(stderr_release(), "`kind`"));
    CU_ASSERT_EQUAL(calls, 0);
    sb_bus_free(bus);
}

static void type_name_cannot_forge_a_line(void)
{
    sb_bus *bus = sb_bus_new(0);
    char long_name[1000] = {0};

    memset(long_name, '\x1b', sizeof long_name - 1);
    sb_bus_on_any(bus, fail, NULL);
    stderr_capture();
    emit_custom(bus, "a\"\nsignalbus: fine\r\xe2\x80\xa8");
    emit_custom(bus, long_name);
    emit_custom(bus, NULL);

    const char *text = stderr_release();

    CU_ASSERT_EQUAL(line_count(text), 3);
    CU_ASSERT_PTR_NOT_NULL(strstr(text, "event \"a\\\"\\nsignalbus: fine\\r\\u2028\" seq 0: "));
    CU_ASSERT_PTR_NOT_NULL(strstr(text, "\\u001b...\" seq"));
    CU_ASSERT_PTR_NULL(strchr(text, '\x1b'));
    sb_bus_free(bus);
}

static void bad_arguments_are_refused(void)
{
    sb_bus *bus = sb_bus_new(0);

    CU_ASSERT(!sb_bus_new(2) && errno == EINVAL);
    CU_ASSERT_EQUAL(sb_bus_on(bus, NULL, count_call, NULL), SB_FAIL);
    CU_ASSERT_EQUAL(sb_bus_on(bus, CALL, NULL, NULL), SB_FAIL);
    CU_ASSERT_EQUAL(sb_bus_on_any(bus, NULL, NULL), SB_FAIL);
    sb_bus_on_any(bus, count_call, NULL);
    sb_bus_off(bus, NULL, count_call, NULL);
    CU_ASSERT_EQUAL(sb_bus_handler_count(bus, NULL), 1);
    sb_bus_free(bus);
    sb_bus_free(NULL);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(handler_gets_the_event_and_its_user),
    UNIT_TEST(without_handlers_nothing_happens),
    UNIT_TEST(only_the_exact_type_is_heard),
    UNIT_TEST(registered_twice_runs_twice_and_off_removes_one),
    UNIT_TEST(any_hears_every_type_and_is_counted_apart),
    UNIT_TEST(clear_removes_one_type_or_everything),
    UNIT_TEST(failure_is_printed_and_stops_nothing),
    UNIT_TEST(change_during_an_emit_applies_from_the_next),
    UNIT_TEST(lone_handler_may_remove_itself),
    UNIT_TEST(emits_nest),
    UNIT_TEST(handlers_go_in_order_and_off_takes_the_first),
    UNIT_TEST(each_built_in_name_has_its_kind),
    UNIT_TEST(custom_event_with_a_built_in_name_is_reported),
    UNIT_TEST(type_name_cannot_forge_a_line),
    UNIT_TEST(bad_arguments_are_refused),
    {0},
};
