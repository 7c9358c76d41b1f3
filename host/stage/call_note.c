#include "stage/call_note.h"

#include "common/clock.h"

/* Seeds, so that keys of different sorts never meet in one table. */
enum {
    SEED_RESPONSE = 1,
    SEED_REQUEST,
    SEED_PROCESS,
    SEED_LIBRARY,
    SEED_TOOL_RUN,
    SEED_TOOL_SERVICE,
};

static uint64_t hash_of(sb_str text, uint64_t seed)
{
    return text.len > 0 ? hash_64(text.ptr, text.len, seed) : 0;
}

uint64_t run_key_of(sb_str service, sb_str agent_id)
{
    return hash_of(agent_id, hash_of(service, 0));
}

/* The three model events begin with the same fields, and so do the two tool events. */
sb_str *event_agent_id(const struct event *event)
{
    uint32_t kind = event->base.kind;

    if (kind == SB_KIND_AGENT_RUN_COMPLETE)
        return (sb_str *)&event->run.agent_id;
    if (kind == SB_KIND_TOOL_CALL_STARTED || kind == SB_KIND_TOOL_CALL_COMPLETE)
        return (sb_str *)&event->tool.agent_id;
    return (sb_str *)&event->call.agent_id;
}

double *event_duration_ms(const struct event *event)
{
    switch (event->base.kind) {
    case SB_KIND_MODEL_CALL_COMPLETE:
        return (double *)&event->call.duration_ms;
    case SB_KIND_MODEL_CALL_FAILED:
        return (double *)&event->model_failed.duration_ms;
    case SB_KIND_TOOL_CALL_COMPLETE:
        return (double *)&event->tool.duration_ms;
    default:
        return (double *)&event->run.duration_ms;
    }
}

bool event_lacks_run(const struct event *event)
{
    sb_str agent_id = *event_agent_id(event);

    return event->traits & EVENT_INFERRED ||
           (agent_id.len > 0 && sb_str_equal(agent_id, event->base.trace_id));
}

sb_str tool_name_bare(sb_str name)
{
    const size_t head = strlen("mcp__");

    if (name.len <= head || memcmp(name.ptr, "mcp__", head) != 0)
        return name;
    const char *bars = memmem(name.ptr + head, name.len - head, "__", strlen("__"));
    size_t prefix = bars ? (size_t)(bars - name.ptr) + strlen("__") : 0;
    return (sb_str){name.ptr + prefix, name.len - prefix};
}

static int64_t start_of(const struct event *event)
{
    int64_t ts_ns = event->base.ts_ns;

    if (!(EVENT_AMENDED_KINDS & 1U << event->base.kind))
        return ts_ns;
    double duration_ns = *event_duration_ms(event) * NS_PER_MS;
    return duration_ns < (double)ts_ns ? ts_ns - (int64_t)MAX(duration_ns, 0) : 0;
}

static uint64_t counts_of(const struct event *event)
{
    if (event->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return 1;
    const sb_usage *usage = event->call.usage;
    if (!usage)
        return NO_COUNTS;
    int64_t input = usage_all_input(usage);
    return hash_64(&input, sizeof input, 0);
}

static uint64_t uncached_counts_of(const struct event *event)
{
    const sb_usage *usage = event->call.usage;

    if (!usage || (usage_all_input(usage) == usage->input_tokens &&
                   !(event->base.flags & SB_EVENT_USAGE_UNSURE)))
        return 0;
    int64_t counts[] = {usage->input_tokens, usage->output_tokens};
    return hash_64(counts, sizeof counts, 0);
}

static struct identity identity_of_model_call(const struct event *event)
{
    const sb_model_call_complete *call = &event->call;
    const sb_model_call_failed *failed = &event->model_failed;
    bool has_failed = event->base.kind == SB_KIND_MODEL_CALL_FAILED;
    uint64_t service = hash_of(event->base.service, 0);
    struct identity identity = {
        .response = has_failed ? 0 : hash_of(call->response_id, SEED_RESPONSE),
        .request = hash_of(has_failed ? failed->request_id : call->request_id, SEED_REQUEST),
        .process = hash_of(has_failed ? failed->process : call->process, SEED_PROCESS),
        .library = hash_of(has_failed ? failed->library : call->library, SEED_LIBRARY),
        .is_in_session = !has_failed && event->traits & EVENT_IN_SESSION,
        .is_total = !has_failed && call->usage &&
                    sb_str_equal(call->usage->doubt, sb_str_of(COST_NOTE_TOTAL_OF_CALLS)),
    };

    /* An application may give the calls for one of its own requests a request_id. */
    if (!identity.library)
        identity.request = 0;
    identity.counts = identity.process ? counts_of(event) : 0;
    identity.other_counts = identity.process && !has_failed ? uncached_counts_of(event) : 0;
    identity.reporter = (service ^ identity.process ^ identity.library) | 1;
    return identity;
}

/* Its run stands for the process, and its name and outcome for the counts. It names no library,
 * but one that gives tool_use_ids is another than one that does not. */
static struct identity identity_of_session_tool(const sb_tool_call_complete *tool)
{
    uint64_t process = hash_of(tool->agent_id, SEED_TOOL_RUN);
    uint64_t library =
        hash_of(sb_str_of(tool->tool_use_id.len > 0 ? "ids" : "no ids"), SEED_LIBRARY);

    return (struct identity){
        .process = process,
        .library = library,
        .counts = process ? hash_of(tool->tool_name, tool->success != 0) : 0,
        .reporter = (process ^ library) | 1,
    };
}

/* Its service stands for the process. One name may be called without pause, so the keys also have
 * the time. Two tools that end within LIBRARY_SLACK_NS of each other share one. */
static struct identity identity_of_library_tool(const sb_tool_call_complete *tool)
{
    uint64_t process = hash_of(tool->base.service, SEED_TOOL_SERVICE) | 1;
    uint64_t library = hash_of(tool->library, SEED_LIBRARY);
    uint64_t name = hash_of(tool_name_bare(tool->tool_name), tool->success != 0);
    int64_t slot = tool->base.ts_ns / (4 * LIBRARY_SLACK_NS);
    int64_t earlier_slot = (tool->base.ts_ns - LIBRARY_SLACK_NS) / (4 * LIBRARY_SLACK_NS);

    return (struct identity){
        .process = process,
        .library = library,
        .counts = hash_64(&slot, sizeof slot, name),
        .other_counts = slot == earlier_slot ? 0 : hash_64(&earlier_slot, sizeof slot, name),
        .reporter = (process ^ library) | 1,
    };
}

struct identity identity_of(const struct event *event)
{
    if (kind_is_model_call(event->base.kind))
        return identity_of_model_call(event);
    if (event_is_tool_without_shared_id(event))
        return identity_of_session_tool(&event->tool);
    if (event->base.kind == SB_KIND_TOOL_CALL_COMPLETE && event->tool.library.len > 0)
        return identity_of_library_tool(&event->tool);
    return (struct identity){0};
}

/* Whether more can be learned of it. An amendment names it by its id. */
static bool is_worth_remembering(const struct event *event)
{
    uint32_t kind = event->base.kind;

    if (event->base.id.len == 0)
        return false;
    if (kind == SB_KIND_TOOL_CALL_COMPLETE)
        return (event_is_traced(event) && event->base.parent_span_id.len > 0) ||
               event->tool.library.len > 0 || event_is_tool_without_shared_id(event);
    return EVENT_AMENDED_KINDS & 1U << kind;
}

static bool is_of_interest(const struct event *event, const struct call_note *note)
{
    if (note->is_remembered)
        return true;
    switch (event->base.kind) {
    case SB_KIND_MODEL_CALL_STARTED:
    case SB_KIND_TOOL_CALL_STARTED:
    case SB_KIND_TOOL_CALL_COMPLETE:
    case SB_KIND_MODEL_CALL_FAILED:
        return note->is_traced;
    default:
        return note->is_traced || event_agent_id(event)->len > 0;
    }
}

bool call_note_take(const struct event *event, void *room)
{
    const sb_event *base = &event->base;
    struct call_note *note = room;

    note->is_stand_in = event->is_stand_in;
    if (base->kind == SB_KIND_AMENDMENT || base->kind == EVENT_MEMO) {
        note->is_traced = false;
        return true;
    }
    note->is_traced = event_is_traced(event);
    note->is_remembered = is_worth_remembering(event);
    if (!is_of_interest(event, note))
        return false;
    note->run = run_key_of(base->service, *event_agent_id(event));
    note->lacks_run = note->is_traced && event_lacks_run(event);
    note->start_ns = start_of(event);
    if (note->is_traced)
        note->link =
            span_link_of(base->service, base->trace_id, base->span_id, base->parent_span_id);
    note->has_units = base->kind == SB_KIND_MODEL_CALL_COMPLETE && event->call.usage &&
                      event->call.usage->unit_count > 0;
    if (kind_is_model_call(base->kind))
        note->sum = call_sum_of(event);
    if (note->is_remembered)
        note->identity = identity_of(event);
    return true;
}
