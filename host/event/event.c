#include "event/event.h"

#include "base/hash.h"
#include "base/name.h"
#include "event/fields.h"

#include <signalbus/format.h>

void event_init(struct event *event, uint32_t kind)
{
    const sb_event *defaults = fields_defaults(kind);

    memcpy(event, defaults, defaults->size);
    event->traits = 0;
    event->hops = 0;
}

sb_usage *event_add_usage(struct event *event)
{
    sb_usage *usage = usage_start(&event->store);

    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        event->call.usage = usage;
    else
        event->run.total_usage = usage;
    return usage;
}

sb_str *event_note(struct event *event)
{
    bool is_call = event->base.kind == SB_KIND_MODEL_CALL_COMPLETE;

    return is_call ? &event->call.cost_note : &event->run.cost_note;
}

void event_set_cost(struct event *event, int64_t picousd, int64_t source)
{
    double usd = (double)picousd / SB_PICO_PER_USD;

    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE) {
        event->call.cost_usd = usd;
        event->call.cost_picousd = picousd;
        event->call.cost_source = source;
    } else {
        event->run.total_cost_usd = usd;
        event->run.total_cost_picousd = picousd;
        event->run.cost_source = source;
    }
    if (source == SB_COST_REPORTED || source == SB_COST_COMPUTED)
        *event_note(event) = (sb_str){0};
}

void event_set_note(struct event *event, enum cost_reason reason, sb_str subject)
{
    *event_note(event) = cost_note_make(event->note, reason, subject);
}

void event_key_from_id(struct event *event)
{
    sb_event *base = &event->base;

    if (base->id.len == 0)
        return;
    uint64_t type = hash_64(base->type.ptr, base->type.len, 0);
    uint64_t scope = hash_64(base->service.ptr, base->service.len, type);
    base->key = hash_128(base->id.ptr, base->id.len, scope);
    event->traits |= EVENT_HAS_KEY | EVENT_DEDUPLICATE;
}

static bool spells(sb_str type, const char *name)
{
    for (size_t i = 0; i < type.len; i++) {
        char c = type.ptr[i];

        if (c == '_' || c == '-' || c == '.')
            continue;
        if (!*name || g_ascii_tolower(c) != g_ascii_tolower(*name++))
            return false;
    }
    return !*name;
}

uint32_t event_kind_of(sb_str type)
{
#pragma GCC unroll 8
    for (uint32_t kind = 1; kind < EVENT_KINDS; kind++) {
        if (name_equal(type, fields_defaults(kind)->type))
            return kind;
    }
    for (uint32_t kind = 1; kind < EVENT_KINDS; kind++) {
        if (spells(type, event_kind_name(kind)))
            return kind;
    }
    return SB_KIND_CUSTOM;
}

const char *event_kind_name(uint32_t kind)
{
    return fields_defaults(kind)->type.ptr;
}
