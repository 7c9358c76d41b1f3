#include "event/fields.h"

#include "base/name.h"

// clang-format off
#define STARTED(member) [SB_KIND_MODEL_CALL_STARTED] = offsetof(sb_model_call_started, member)
#define CALL(member) [SB_KIND_MODEL_CALL_COMPLETE] = offsetof(sb_model_call_complete, member)
#define TOOL_STARTED(member) [SB_KIND_TOOL_CALL_STARTED] = offsetof(sb_tool_call_started, member)
#define TOOL(member) [SB_KIND_TOOL_CALL_COMPLETE] = offsetof(sb_tool_call_complete, member)
#define RUN(member) [SB_KIND_AGENT_RUN_COMPLETE] = offsetof(sb_agent_run_complete, member)
#define FAILED(member) [SB_KIND_MODEL_CALL_FAILED] = offsetof(sb_model_call_failed, member)
#define AMENDMENT(member) [SB_KIND_AMENDMENT] = offsetof(sb_amendment, member)
#define MODELS(member) STARTED(member), CALL(member), FAILED(member)
#define TOOLS(member) TOOL_STARTED(member), TOOL(member)
#define ALL(member) offsetof(sb_event, member), MODELS(base.member), TOOLS(base.member), RUN(base.member), AMENDMENT(base.member)

enum { OPTIONAL = FIELD_OPTIONAL, PRIVATE = FIELD_PRIVATE, ID = FIELD_IDENTIFIER };
enum { COMMON = OPTIONAL | ID | FIELD_COMMON_NAME };

const struct field event_fields[] = {
    {NAME("seq"),                    0, FIELD_SEQ,    OPTIONAL,      {ALL(seq)}},
    {NAME("ts"),                     0, FIELD_TIME,   0,             {ALL(ts_ns)}},
    {NAME("id"),                     3, FIELD_TEXT,   OPTIONAL | ID, {ALL(id)}},
    {NAME("service"),                4, FIELD_TEXT,   OPTIONAL,      {ALL(service)}},
    {NAME("trace_id"),               5, FIELD_TEXT,   OPTIONAL | ID, {ALL(trace_id)}},
    {NAME("span_id"),                6, FIELD_TEXT,   OPTIONAL | ID, {ALL(span_id)}},
    {NAME("parent_span_id"),         7, FIELD_TEXT,   OPTIONAL | ID, {ALL(parent_span_id)}},
    {NAME("labels"),                 8, FIELD_LABELS, OPTIONAL,      {ALL(labels)}},
    {NAME("model"),                  9, FIELD_TEXT,   0,             {MODELS(model)}},
    {NAME("provider"),              10, FIELD_TEXT,   OPTIONAL,      {MODELS(provider)}},
    {NAME("service_tier"),          11, FIELD_TEXT,   OPTIONAL,      {MODELS(service_tier)}},
    {NAME("tool_name"),             12, FIELD_TEXT,   0,             {TOOLS(tool_name)}},
    {NAME("tool_use_id"),           13, FIELD_TEXT,   ID,            {TOOLS(tool_use_id)}},
    {NAME("agent_id"),              14, FIELD_TEXT,   ID,            {MODELS(agent_id), TOOLS(agent_id), RUN(agent_id)}},
    {NAME("agent_class"),           15, FIELD_TEXT,   0,             {MODELS(agent_class), RUN(agent_class)}},
    {NAME("agent_name"),            16, FIELD_TEXT,   0,             {MODELS(agent_name), RUN(agent_name)}},
    {NAME("parent_agent_id"),       40, FIELD_TEXT,   COMMON,        {CALL(parent_agent_id), RUN(parent_agent_id)}},
    {NAME("root_agent_id"),         41, FIELD_TEXT,   COMMON,        {CALL(root_agent_id), RUN(root_agent_id)}},
    {NAME("messages_count"),        17, FIELD_COUNT,  0,             {STARTED(messages_count)}},
    {NAME("input_tokens_estimate"), 18, FIELD_COUNT,  0,             {STARTED(input_tokens_estimate)}},
    {NAME("input"),                 19, FIELD_JSON,   PRIVATE,       {TOOL_STARTED(input)}},
    {NAME("cache_hit"),             20, FIELD_BOOL,   0,             {TOOL_STARTED(cache_hit)}},
    {NAME("usage"),                 21, FIELD_USAGE,  0,             {CALL(usage)}},
    {NAME("total_usage"),           22, FIELD_USAGE,  0,             {RUN(total_usage)}},
    {NAME("duration_ms"),           23, FIELD_MILLIS, 0,             {CALL(duration_ms), FAILED(duration_ms), TOOL(duration_ms), RUN(duration_ms)}},
    {NAME("success"),               24, FIELD_BOOL,   0,             {TOOL(success)}},
    {NAME("error"),                 25, FIELD_TEXT,   PRIVATE,       {TOOL(error), FAILED(error)}},
    {NAME("stop_reason"),           26, FIELD_TEXT,   0,             {CALL(stop_reason), RUN(stop_reason)}},
    {NAME("cost_usd"),              27, FIELD_COST,   0,             {CALL(cost_picousd)}},
    {NAME("total_cost_usd"),        28, FIELD_COST,   0,             {RUN(total_cost_picousd)}},
    {NAME("cost_source"),           29, FIELD_COST_SOURCE, 0,        {CALL(cost_source), RUN(cost_source)}},
    {NAME("cost_note"),             34, FIELD_TEXT,   OPTIONAL,      {CALL(cost_note), RUN(cost_note)}},
    {NAME("cost_is_estimate"),      35, FIELD_BOOL,   OPTIONAL,      {CALL(cost_is_estimate)}},
    {NAME("reported_cost_usd"),     30, FIELD_MONEY,  OPTIONAL,      {CALL(reported_cost_picousd), RUN(reported_cost_picousd)}},
    {NAME("priced_as"),             31, FIELD_TEXT,   OPTIONAL,      {CALL(priced_as)}},
    {NAME("total_tokens"),          32, FIELD_COUNT,  0,             {CALL(total_tokens)}},
    {NAME("turns"),                 33, FIELD_COUNT,  0,             {CALL(turns), RUN(turns)}},
    {NAME("response_id"),           36, FIELD_TEXT,   COMMON,        {CALL(response_id)}},
    {NAME("request_id"),            37, FIELD_TEXT,   COMMON,        {CALL(request_id), FAILED(request_id)}},
    {NAME("library"),               38, FIELD_TEXT,   COMMON,        {CALL(library), FAILED(library), TOOL(library), RUN(library)}},
    {NAME("process"),               39, FIELD_TEXT,   COMMON,        {CALL(process), FAILED(process)}},
    {NAME("amends"),                42, FIELD_TEXT,   ID,            {AMENDMENT(amends)}},
    {NAME("revision"),              43, FIELD_COUNT,  0,             {AMENDMENT(revision)}},
    {{0}},
};

const struct usage_field usage_fields[] = {
    {"input_tokens"}, {"cache_read_tokens"}, {"cache_write_tokens"}, {"output_tokens"},
    {"reasoning_tokens"}, {"cache_write_1h_tokens"}, {"web_searches"},
};

const struct usage_field usage_part_fields[] = {
    {"input_tokens"}, {"cache_read_tokens"}, {"cache_write_tokens"}, {"output_tokens"},
    {"cache_write_1h_tokens"},
};

#define DEFAULTS(name, struct_type, ...) \
    [SB_KIND_##name] = (const sb_event *)&(const struct_type){ \
        .base = {sizeof(struct_type), SB_KIND_##name, NAME(SB_##name)}, __VA_ARGS__}

/* Stored records leave defaults out, so these never change either. */
static const sb_event *const defaults[EVENT_KINDS] = {
    [SB_KIND_CUSTOM] = &(const sb_event){sizeof(sb_event), SB_KIND_CUSTOM},
    DEFAULTS(MODEL_CALL_STARTED, sb_model_call_started, .model = NAME(""), .agent_name = NAME("")),
    DEFAULTS(MODEL_CALL_COMPLETE, sb_model_call_complete, .model = NAME(""), .agent_name = NAME(""),
             .stop_reason = NAME("unknown"), .turns = 1),
    DEFAULTS(TOOL_CALL_STARTED, sb_tool_call_started, .tool_name = NAME(""), .tool_use_id = NAME(""),
             .input = NAME("{}")),
    DEFAULTS(TOOL_CALL_COMPLETE, sb_tool_call_complete, .tool_name = NAME(""),
             .tool_use_id = NAME(""), .success = 1),
    DEFAULTS(AGENT_RUN_COMPLETE, sb_agent_run_complete, .agent_id = NAME(""), .agent_name = NAME(""),
             .stop_reason = NAME("unknown")),
    DEFAULTS(MODEL_CALL_FAILED, sb_model_call_failed, .model = NAME(""), .agent_name = NAME("")),
    DEFAULTS(AMENDMENT, sb_amendment, .amends = NAME("")),
};
// clang-format on

enum {
    NAME_SLOTS = 512
};

static const struct field *by_name[NAME_SLOTS];
static const struct field *by_kind[EVENT_KINDS][G_N_ELEMENTS(event_fields)];

static size_t name_slot(sb_str name)
{
    size_t first = (unsigned char)name.ptr[0];
    size_t last = (unsigned char)name.ptr[name.len - 1];

    return (first * 31 + last * 7 + name.len * 83) % NAME_SLOTS;
}

__attribute__((constructor)) static void index_fields(void)
{
    size_t counts[EVENT_KINDS] = {0};

    for (const struct field *field = event_fields; field->name.ptr; field++) {
        size_t slot = name_slot(field->name);

        while (by_name[slot])
            slot = (slot + 1) % NAME_SLOTS;
        by_name[slot] = field;
        for (uint32_t kind = 0; kind < EVENT_KINDS; kind++) {
            if (field->offset[kind])
                by_kind[kind][counts[kind]++] = field;
        }
    }
}

const struct field *field_find(sb_str name)
{
    if (name.len == 0)
        return NULL;
    size_t slot = name_slot(name);
    while (by_name[slot] && !name_equal(by_name[slot]->name, name))
        slot = (slot + 1) % NAME_SLOTS;
    return by_name[slot];
}

const struct field *const *fields_of(uint32_t kind)
{
    return by_kind[kind];
}

const sb_event *fields_defaults(uint32_t kind)
{
    return defaults[kind];
}

bool field_is_null(const struct field *field, const sb_event *event)
{
    const void *value = field_in(field, event);

    switch ((enum field_type)field->type) {
    case FIELD_TEXT:
    case FIELD_JSON:
        return !((const sb_str *)value)->ptr;
    case FIELD_USAGE:
        return !*(const sb_usage *const *)value;
    case FIELD_LABELS:
        return event->label_count == 0;
    case FIELD_COST:
        /* In both structs the source comes right after the picodollars. */
        return ((const int64_t *)value)[1] == SB_COST_UNPRICED;
    case FIELD_BOOL:
        return field->flags & FIELD_OPTIONAL && *(const int64_t *)value == 0;
    case FIELD_MONEY:
    case FIELD_SEQ:
        return *(const int64_t *)value == 0;
    default:
        return false;
    }
}
