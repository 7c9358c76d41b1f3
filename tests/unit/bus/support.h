/* Events, handlers and probes that the bus tests share. CUnit's assertions are
 * for the main thread only, so handlers count and the test asserts afterwards. */
#ifndef TESTS_BUS_SUPPORT_H
#define TESTS_BUS_SUPPORT_H

#include "runner.h"

#include <pthread.h>
#include <signalbus/bus.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

/* The type of the event that emit_call sends. */
#define CALL SB_MODEL_CALL_COMPLETE

void emit_call(sb_bus *bus);
void emit_custom(sb_bus *bus, const char *type);

/* Handlers: the first adds one to the atomic_int `user`, the second emits a call on the
 * bus `user`. */
sb_status count_call(const sb_event *event, void *user);
sb_status forward_as_call(const sb_event *event, void *bus);

/* Handlers that can finish only if all of them run at once. */
struct meeting {
    int size;
    atomic_int arrived;
    atomic_int met;
};
sb_status meet(const sb_event *event, void *meeting);
void meeting_register(struct meeting *meeting, sb_bus *bus, const char *type);

/* Holds a meeting on `bus`, under a type of its own. True if everyone met. */
bool meeting_succeeds(sb_bus *bus, int size);

void sleep_ms(int ms);

/* False if `value` has not reached `wanted` after some seconds. */
bool await_count(atomic_int *value, int wanted);

pthread_t thread_spawn(void *(*run)(void *), void *argument);

/* Counts the process's threads whose name starts with `name`. */
int threads_named(const char *name);
bool await_no_thread_named(const char *name);

/* How often such threads have left the CPU. */
long thread_switches(const char *name);

/* Collects stderr between the two calls. The text lives until the next capture. */
void stderr_capture(void);
const char *stderr_release(void);
int line_count(const char *text);

/* True if `check` holds in a forked child. */
bool holds_in_child(bool (*check)(sb_bus *), sb_bus *bus);

#endif
