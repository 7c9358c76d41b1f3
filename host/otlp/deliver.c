/* Turns steps into events. */
#include "base/clock.h"
#include "otlp/request.h"
#include "otlp/text.h"

/* A step with its ids as text. */
struct telling {
    const struct step *step;
    struct otlp_sink *sink;
    sb_str id;
    sb_str trace_id;
    sb_str span_id;
    sb_str parent_span_id;
    sb_str agent_id;
    double duration_ms;
    char digits[2 * (sizeof(struct ids) + 2 * sizeof(uint64_t))];
    size_t digits_used;
};

static sb_str spell(struct telling *telling, const void *id, size_t size)
{
    sb_str text = text_from_id(telling->digits + telling->digits_used, id, size);

    telling->digits_used += text.len;
    return text;
}

static void spell_ids(struct telling *telling)
{
    const struct step *step = telling->step;
    const struct ids *ids = &step->ids;

    telling->id = spell(telling, &step->id, sizeof step->id);
    if (id_is_set(ids->trace, sizeof ids->trace))
        telling->trace_id = spell(telling, ids->trace, sizeof ids->trace);
    if (step->in_trace)
        telling->span_id = spell(telling, ids->span, sizeof ids->span);
    if (step_has_parent(step))
        telling->parent_span_id = spell(telling, ids->parent, sizeof ids->parent);

    if (step->run_id.len > 0)
        telling->agent_id = step->run_id;
    else if (step->run_key)
        telling->agent_id = spell(telling, &step->run_key, sizeof step->run_key);
    else if (step->is_provisional)
        telling->agent_id = telling->trace_id;
}

/* Leaves the field at its default if there is no text. */
static void set_text(sb_str *field, sb_str text)
{
    if (text.len > 0)
        *field = text;
}

static void start_event(struct event *event, uint32_t kind, const struct telling *telling)
{
    const struct step *step = telling->step;
    bool is_start = kind == SB_KIND_MODEL_CALL_STARTED || kind == SB_KIND_TOOL_CALL_STARTED;
    sb_event *base = &event->base;

    event_init(event, kind);
    base->ts_ns = is_start ? step->start_ns : step->end_ns;
    base->flags |= step->end_ns ? SB_EVENT_TS_GIVEN : 0;
    base->id = telling->id;
    base->service = step->origin->service;
    base->trace_id = telling->trace_id;
    base->span_id = telling->span_id;
    base->parent_span_id = telling->parent_span_id;
    if (step->origin->label_count > 0) {
        base->labels = step->origin->labels;
        base->label_count = step->origin->label_count;
    }
}

static void send_event(struct event *event, const struct telling *telling)
{
    telling->sink->deliver(event, telling->sink->data);
}

/* The three model events begin with the same fields, so one member of the union serves all. */
static void start_model_event(struct event *event, uint32_t kind, const struct telling *telling)
{
    const struct step *step = telling->step;

    start_event(event, kind, telling);
    set_text(&event->call.model, step->name);
    set_text(&event->call.agent_id, telling->agent_id);
    set_text(&event->call.agent_name, step->agent_name);
    set_text(&event->call.provider, step->model.provider);
    set_text(&event->call.service_tier, step->model.tier);
}

static void describe_completion(struct event *event, const struct step *step)
{
    const sb_usage *usage = &step->model.usage;

    set_text(&event->call.stop_reason, step->stop_reason);
    if (step->model.grade != USAGE_MISSING)
        *event_add_usage(event) = *usage;
    event->call.total_tokens = usage->input_tokens + usage->cache_read_tokens +
                               usage->cache_write_tokens + usage->output_tokens;
    if (step->model.grade == USAGE_UNSURE)
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
    if (step->model.picousd > 0)
        event_set_cost(event, step->model.picousd, SB_COST_REPORTED);
}

static void tell_model_call(const struct telling *telling)
{
    const struct step *step = telling->step;
    struct event event;

    start_model_event(&event, SB_KIND_MODEL_CALL_STARTED, telling);
    send_event(&event, telling);
    if (step->failed) {
        start_model_event(&event, SB_KIND_MODEL_CALL_FAILED, telling);
        event.model_failed.duration_ms = telling->duration_ms;
        event.model_failed.error = step->error;
    } else {
        start_model_event(&event, SB_KIND_MODEL_CALL_COMPLETE, telling);
        event.call.duration_ms = telling->duration_ms;
        describe_completion(&event, step);
    }
    send_event(&event, telling);
}

/* So do the two tool events. */
static void start_tool_event(struct event *event, uint32_t kind, const struct telling *telling)
{
    start_event(event, kind, telling);
    set_text(&event->tool.tool_name, telling->step->name);
    set_text(&event->tool.tool_use_id, telling->step->tool.id);
    set_text(&event->tool.agent_id, telling->agent_id);
}

static void tell_tool_call(const struct telling *telling)
{
    const struct step *step = telling->step;
    struct event event;

    start_tool_event(&event, SB_KIND_TOOL_CALL_STARTED, telling);
    set_text(&event.tool_started.input, step->tool.input);
    send_event(&event, telling);

    start_tool_event(&event, SB_KIND_TOOL_CALL_COMPLETE, telling);
    event.tool.duration_ms = telling->duration_ms;
    event.tool.success = !step->failed;
    event.tool.error = step->error;
    send_event(&event, telling);
}

/* It has no totals: the intake adds up its calls once they are priced. */
static void tell_run(const struct telling *telling)
{
    const struct step *step = telling->step;
    struct event event;

    start_event(&event, SB_KIND_AGENT_RUN_COMPLETE, telling);
    event.base.extra = step->run.extra;
    event.run.agent_id = telling->agent_id;
    set_text(&event.run.agent_name, step->agent_name);
    set_text(&event.run.stop_reason, step->stop_reason);
    event.run.turns = step->run.turns;
    event.run.duration_ms = telling->duration_ms;
    send_event(&event, telling);
}

static void tell(const struct step *step, struct otlp_sink *sink)
{
    struct telling telling = {
        .step = step,
        .sink = sink,
        .duration_ms = (double)(step->end_ns - step->start_ns) / NS_PER_MS,
    };

    sink->counts.repeated += step->is_repeated;
    sink->counts.mapped += !step->is_repeated;
    /* A repeat from an earlier request goes out, in case that one was turned away. */
    if (step->is_dropped)
        return;
    spell_ids(&telling);
    if (step->role == ROLE_MODEL)
        tell_model_call(&telling);
    else if (step->role == ROLE_TOOL)
        tell_tool_call(&telling);
    else
        tell_run(&telling);
}

void request_deliver(const struct request *request, struct otlp_sink *sink)
{
    const struct step *steps = request->steps;

    for (uint32_t i = 0; i < request->step_count; i++) {
        if (steps[i].role == ROLE_MODEL || steps[i].role == ROLE_TOOL)
            tell(&steps[i], sink);
    }
    /* After the calls that they add up. */
    for (uint32_t i = 0; i < request->step_count; i++) {
        if (steps[i].role == ROLE_RUN)
            tell(&steps[i], sink);
    }
    sink->counts.ignored += request->counts.ignored;
    sink->counts.rejected += request->counts.rejected;
    if (!sink->rejection)
        sink->rejection = request->rejection;
}
