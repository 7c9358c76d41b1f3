#include "event/event.h"

#include "base/hash.h"
#include "base/name.h"
#include "event/fields.h"

#include <signalbus/format.h>

struct event_forms *event_forms_new(void)
{
    struct event_forms *forms = g_new(struct event_forms, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(forms->labels); i++)
        forms->labels[i] = g_array_new(false, false, sizeof(sb_label));
    return forms;
}

void event_forms_free(struct event_forms *forms)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms->labels); i++)
        g_array_unref(forms->labels[i]);
    g_free(forms);
}

void event_init(struct event *event, uint32_t kind)
{
    const sb_event *defaults = fields_defaults(kind);

    memcpy(event, defaults, defaults->size);
    event->set_provider = (sb_str){0};
    event->traits = 0;
    event->hops = 0;
    event->is_stand_in = false;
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

static sb_key key_of(sb_str service, sb_str type, sb_str id)
{
    uint64_t scope = hash_64(service.ptr, service.len, hash_64(type.ptr, type.len, 0));

    return hash_128(id.ptr, id.len, scope);
}

sb_key event_amended_key(const sb_amendment *amendment)
{
    const sb_event *form = amendment->was ? amendment->was : amendment->now;

    return key_of(amendment->base.service, form->type, amendment->amends);
}

void event_name_forms(const sb_amendment *amendment)
{
    struct event *forms[] = {(struct event *)amendment->was, (struct event *)amendment->now};

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!forms[i])
            continue;
        forms[i]->base.id = amendment->amends;
        forms[i]->base.key = event_amended_key(amendment);
        forms[i]->traits |= EVENT_HAS_KEY | EVENT_DEDUPLICATE;
    }
}

void event_key_from_id(struct event *event)
{
    sb_event *base = &event->base;

    if (base->id.len == 0)
        return;
    /* A CLI's file and its telemetry may name the service differently. */
    bool is_shared = base->kind == SB_KIND_TOOL_CALL_COMPLETE && event->traits & EVENT_IN_SESSION;
    base->key = key_of(is_shared ? (sb_str){0} : base->service, base->type, base->id);
    /* The two halves of an amendment have one id. */
    if (base->kind == SB_KIND_AMENDMENT && !event->amendment.now)
        base->key.low = ~base->key.low;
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
