/* The built-in types' names and their SB_KIND_ numbers. */
#ifndef BUS_KIND_H
#define BUS_KIND_H

#include <signalbus/event-types.h>
#include <stdbool.h>

enum {
    BUS_KINDS = SB_KIND_AMENDMENT + 1,
};

static inline bool bus_kind_is_built_in(uint32_t kind)
{
    return kind != SB_KIND_CUSTOM && kind < BUS_KINDS;
}

/* SB_KIND_CUSTOM unless `type` is exactly a built-in name. */
uint32_t bus_kind_of(sb_str type);

/* The name of the event's built-in kind, or else its `type`. */
sb_str bus_event_type(const sb_event *event);

#endif
