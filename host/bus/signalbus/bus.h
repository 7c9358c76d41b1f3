/* libsignalbus: an in-process event bus that needs no config, disk or daemon.
 *
 * Every function may be called from any thread, also from inside a handler.
 * A change made during an emit applies from the next one. Built-in type names
 * are the SB_MODEL_CALL_COMPLETE... constants; any other name is a custom type.
 */
#ifndef SIGNALBUS_BUS_H
#define SIGNALBUS_BUS_H

#include <signalbus/event-types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sb_bus sb_bus;

/* Any result but SB_OK is printed to stderr and otherwise ignored. */
typedef sb_status (*sb_bus_handler)(const sb_event *event, void *user);

/* Bits of the `flags` of sb_bus_new. */
enum {
    SB_BUS_SERIAL = 1, /* Run handlers one by one on the caller's thread; start no thread. */
};

/* NULL if memory runs out. */
SB_EXPORT sb_bus *sb_bus_new(uint32_t flags);

/* No other call on `bus` may be running. */
SB_EXPORT void sb_bus_free(sb_bus *bus);

/* Registers for exactly one type. Registered twice, a handler runs twice. */
SB_EXPORT sb_status sb_bus_on(sb_bus *bus, const char *type, sb_bus_handler handler, void *user);

/* Removes one registration of `handler` with `user`, if there is one. */
SB_EXPORT void sb_bus_off(sb_bus *bus, const char *type, sb_bus_handler handler, void *user);

/* The same for every type. These start after a type's own handlers. */
SB_EXPORT sb_status sb_bus_on_any(sb_bus *bus, sb_bus_handler handler, void *user);
SB_EXPORT void sb_bus_off_any(sb_bus *bus, sb_bus_handler handler, void *user);

/* Removes the handlers of one type or, given NULL, all handlers. */
SB_EXPORT void sb_bus_clear(sb_bus *bus, const char *type);

/* The number registered for `type` or, given NULL, with sb_bus_on_any. */
SB_EXPORT size_t sb_bus_handler_count(sb_bus *bus, const char *type);

/* Runs the handlers of the event's `kind` or, for SB_KIND_CUSTOM, of its
 * `type`, and returns when all have finished. */
SB_EXPORT void sb_bus_emit(sb_bus *bus, const sb_event *event);

#ifdef __cplusplus
}
#endif

#endif
