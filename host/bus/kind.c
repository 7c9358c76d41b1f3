/* Maps between the built-in types' names and numbers. */
#include "kind.h"

#define NAMED(kind) [SB_KIND_##kind] = {SB_##kind, sizeof(SB_##kind) - 1}

static const sb_str names[BUS_KINDS] = {
    NAMED(MODEL_CALL_STARTED), NAMED(MODEL_CALL_COMPLETE), NAMED(TOOL_CALL_STARTED),
    NAMED(TOOL_CALL_COMPLETE), NAMED(AGENT_RUN_COMPLETE),  NAMED(MODEL_CALL_FAILED),
    NAMED(AMENDMENT),
};

uint32_t bus_kind_of(sb_str type)
{
    for (uint32_t kind = SB_KIND_CUSTOM + 1; kind < BUS_KINDS; kind++)
        if (sb_str_equal(type, names[kind]))
            return kind;
    return SB_KIND_CUSTOM;
}

sb_str bus_event_type(const sb_event *event)
{
    return bus_kind_is_built_in(event->kind) ? names[event->kind] : event->type;
}
