/* libsignalbus: an in-process event bus that needs no config, disk or daemon.
 *
 * Every function may be called from any thread, also from inside a handler, but
 * not from a signal handler. A change made during an emit applies from the next
 * one. Built-in type names are the SB_MODEL_CALL_COMPLETE... constants; any
 * other name is a custom type. Names are compared exactly, and are copied.
 *
 * A forked child keeps its buses and their handlers, and starts threads of its
 * own when it needs them. Emits on the parent's other threads do not go on in it.
 */
#ifndef SIGNALBUS_BUS_H
#define SIGNALBUS_BUS_H

#include <signalbus/event-types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sb_bus sb_bus;

/* Any result but SB_OK is printed to stderr and otherwise ignored. `event` lives
 * until the handler returns, and it must return: no longjmp, C++ exception,
 * pthread_exit or cancellation may leave it. */
typedef sb_status (*sb_bus_handler)(const sb_event *event, void *user);

/* Bits of the `flags` of sb_bus_new. */
enum {
    SB_BUS_SERIAL = 1, /* Run handlers one by one on the caller's thread; start no thread. */
};

/* NULL, with errno set, if memory runs out, a flag is unknown, or the bus is not
 * serial and the kernel refuses membarrier(2). */
SB_EXPORT sb_bus *sb_bus_new(uint32_t flags);

/* No other call on `bus` may be running. Does nothing given NULL. */
SB_EXPORT void sb_bus_free(sb_bus *bus);

/* Registers for exactly one type. Registered twice, a handler runs twice.
 * SB_FAIL, with nothing changed, if memory runs out or `type` or `handler` is NULL. */
SB_EXPORT sb_status sb_bus_on(sb_bus *bus, const char *type, sb_bus_handler handler, void *user);

/* Removes the first registration of `handler` with `user`, if there is one. It
 * does not wait: an emit that has begun still calls the handler, so keep `user`
 * alive until such emits return. Aborts if memory for the shorter list runs out. */
SB_EXPORT void sb_bus_off(sb_bus *bus, const char *type, sb_bus_handler handler, void *user);

/* The same for every type. These start after a type's own handlers. */
SB_EXPORT sb_status sb_bus_on_any(sb_bus *bus, sb_bus_handler handler, void *user);
SB_EXPORT void sb_bus_off_any(sb_bus *bus, sb_bus_handler handler, void *user);

/* Removes the handlers of one type or, given NULL, all handlers, those of
 * sb_bus_on_any too. Like sb_bus_off, it does not wait. */
SB_EXPORT void sb_bus_clear(sb_bus *bus, const char *type);

/* The number registered for `type` or, given NULL, with sb_bus_on_any. */
SB_EXPORT size_t sb_bus_handler_count(sb_bus *bus, const char *type);

/* Runs the handlers of the event's built-in `kind` or else of its `type`, and
 * returns when all have finished, however long that takes.
 *
 * Handlers start in the order of their registration, on the caller's thread.
 * Unless the bus is serial, once one has run for a millisecond or two, those
 * after it go on beside it on a helper thread. So handlers may wait for each
 * other, and must guard the data that they share. */
SB_EXPORT void sb_bus_emit(sb_bus *bus, const sb_event *event);

#ifdef __cplusplus
}
#endif

#endif
