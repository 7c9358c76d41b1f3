/* Turns steps into events. */
#include "common/clock.h"
#include "otlp/request.h"

/* A step with its ids as text. */
struct delivery {
    const struct step *step;
    struct otlp_sink *sink;
    sb_str id;
    sb_str trace_id;
    sb_str span_id;
    sb_str parent_span_id;
    sb_str agent_id;
    sb_str parent_agent_id;
    double duration_ms;
    char digits[2 * (sizeof(struct ids) + 2 * sizeof(uint64_t))];
    size_t digits_used;
};

static sb_str spell(struct delivery *delivery, const void *id, size_t size)
{
    sb_str text = text_from_id(delivery->digits + delivery->digits_used, id, size);

    delivery->digits_used += text.len;
    return text;
}

static void spell_ids(struct delivery *delivery)
{
    const struct step *step = delivery->step;
    const struct ids *ids = &step->ids;

    delivery->id = spell(delivery, &step->key, sizeof step->key);
    if (id_is_set(ids->trace, sizeof ids->trace))
        delivery->trace_id = spell(delivery, ids->trace, sizeof ids->trace);
    if (step->in_trace)
        delivery->span_id = spell(delivery, ids->span, sizeof ids->span);
    if (step_has_parent(step))
        delivery->parent_span_id = spell(delivery, ids->parent, sizeof ids->parent);

    if (step->run_id.len > 0 || step->run_key)
        delivery->parent_agent_id = step->session_id;
    if (step->run_id.len > 0)
        delivery->agent_id = step->run_id;
    else if (step->run_key)
        delivery->agent_id = spell(delivery, &step->run_key, sizeof step->run_key);
    else if (step->session_id.len > 0)
        delivery->agent_id = step->session_id;
    else if (step->is_log || step_has_parent(step)) /* Its run, if it has one, is still to come. */
        delivery->agent_id = delivery->trace_id;

    /* The ids that the same events have when they come from the session's file. */
    if (step->session_id.len > 0 && step->role == ROLE_TOOL && step->tool.id.len > 0)
        delivery->id = step->tool.id;
    if (step->session_id.len > 0 && step->role == ROLE_RUN)
        delivery->id = delivery->agent_id;
}

/* Leaves the field at its default if there is no text. */
static void set_text(sb_str *field, sb_str text)
{
    if (text.len > 0)
        *field = text;
}

static void start_event(struct event *event, uint32_t kind, const struct delivery *delivery)
{
    const struct step *step = delivery->step;
    bool is_start = kind == SB_KIND_MODEL_CALL_STARTED || kind == SB_KIND_TOOL_CALL_STARTED;
    sb_event *base = &event->base;

    event_init(event, kind);
    base->ts_ns = is_start ? step->start_ns : step->end_ns;
    base->flags |= step->end_ns ? SB_EVENT_TS_GIVEN : 0;
    base->id = delivery->id;
    base->service = step->origin->service;
    base->trace_id = delivery->trace_id;
    base->span_id = delivery->span_id;
    base->parent_span_id = delivery->parent_span_id;
    if (step->origin->label_count > 0) {
        base->labels = step->origin->labels;
        base->label_count = step->origin->label_count;
    }
}

static void send_event(struct event *event, const struct delivery *delivery)
{
    delivery->sink->deliver(event, delivery->sink->data);
}

/* The three model events begin with the same fields, so one member of the union serves all. */
static void start_model_event(struct event *event, uint32_t kind, const struct delivery *delivery)
{
    const struct step *step = delivery->step;

    start_event(event, kind, delivery);
    set_text(&event->call.model, step->name);
    set_text(&event->call.agent_id, delivery->agent_id);
    set_text(&event->call.agent_name, step->agent_name);
    set_text(&event->call.provider, step->model.provider);
    set_text(&event->call.service_tier, step->model.tier);
}

static void describe_completion(struct event *event, const struct delivery *delivery)
{
    const struct step *step = delivery->step;
    const sb_usage *usage = &step->model.usage;

    event->call.response_id = step->model.response_id;
    event->call.request_id = step->model.request_id;
    event->call.library = step->library;
    event->call.process = step->process;
    event->call.parent_agent_id = event->call.root_agent_id = delivery->parent_agent_id;
    if (step->session_id.len > 0)
        event->traits |= EVENT_IN_SESSION;
    set_text(&event->call.stop_reason, step->stop_reason);
    if (step->model.grade != USAGE_MISSING)
        *event_add_usage(event) = *usage;
    event->call.total_tokens = usage_all_input(usage) + usage->output_tokens;
    if (step->model.grade == USAGE_UNSURE)
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
    if (step->model.picousd > 0 || step->model.is_free) {
        event_set_cost(event, step->model.picousd, SB_COST_REPORTED);
        event->call.cost_is_estimate = step->model.is_estimate;
    }
}

static void deliver_model_call(const struct delivery *delivery)
{
    const struct step *step = delivery->step;
    struct event event;

    start_model_event(&event, SB_KIND_MODEL_CALL_STARTED, delivery);
    send_event(&event, delivery);
    if (step->failed) {
        start_model_event(&event, SB_KIND_MODEL_CALL_FAILED, delivery);
        event.model_failed.duration_ms = delivery->duration_ms;
        event.model_failed.error = step->error;
        event.model_failed.request_id = step->model.request_id;
        event.model_failed.library = step->library;
        event.model_failed.process = step->process;
    } else {
        start_model_event(&event, SB_KIND_MODEL_CALL_COMPLETE, delivery);
        event.call.duration_ms = delivery->duration_ms;
        describe_completion(&event, delivery);
    }
    send_event(&event, delivery);
}

/* So do the two tool events. */
static void start_tool_event(struct event *event, uint32_t kind, const struct delivery *delivery)
{
    start_event(event, kind, delivery);
    set_text(&event->tool.tool_name, delivery->step->name);
    set_text(&event->tool.tool_use_id, delivery->step->tool.id);
    set_text(&event->tool.agent_id, delivery->agent_id);
}

static void deliver_tool_call(const struct delivery *delivery)
{
    const struct step *step = delivery->step;
    struct event event;

    start_tool_event(&event, SB_KIND_TOOL_CALL_STARTED, delivery);
    set_text(&event.tool_started.input, step->tool.input);
    send_event(&event, delivery);

    start_tool_event(&event, SB_KIND_TOOL_CALL_COMPLETE, delivery);
    if (step->session_id.len > 0)
        event.traits |= EVENT_IN_SESSION;
    else
        event.tool.library = step->library;
    event.tool.duration_ms = delivery->duration_ms;
    event.tool.success = !step->failed;
    event.tool.error = step->error;
    send_event(&event, delivery);
}

/* It has no totals: the intake adds up its calls once they are priced. */
static void deliver_run(const struct delivery *delivery)
{
    const struct step *step = delivery->step;
    struct event event;

    start_event(&event, SB_KIND_AGENT_RUN_COMPLETE, delivery);
    if (step->role == ROLE_FRAMEWORK)
        event.traits |= EVENT_RUN_IF_OUTERMOST;
    else if (step->rule == RULE_UNNAMED_AGENT || step->rule == RULE_NAMED_AS_AGENT)
        event.traits |= EVENT_RUN_IF_NEAREST;
    event.run.library = step->library;
    event.run.parent_agent_id = event.run.root_agent_id = delivery->parent_agent_id;
    event.run.agent_id = delivery->agent_id;
    set_text(&event.run.agent_name, step->agent_name);
    set_text(&event.run.stop_reason, step->stop_reason);
    event.run.turns = step->run.turns;
    event.run.duration_ms = delivery->duration_ms;
    send_event(&event, delivery);
}

static void tell(const struct step *step, struct otlp_sink *sink)
{
    struct delivery delivery = {
        .step = step,
        .sink = sink,
        .duration_ms = (double)(step->end_ns - step->start_ns) / NS_PER_MS,
    };

    spell_ids(&delivery);
    if (step->role == ROLE_MODEL)
        deliver_model_call(&delivery);
    else if (step->role == ROLE_TOOL)
        deliver_tool_call(&delivery);
    else
        deliver_run(&delivery);
}

static void deliver_links(const GArray *links, struct otlp_sink *sink)
{
    struct event event;

    event_init_links(&event, &g_array_index(links, struct span_link, 0), links->len);
    sink->deliver(&event, sink->data);
}

void request_deliver(const struct otlp_request *request, struct otlp_sink *sink)
{
    const struct step *steps = request->steps;

    if (request->links->len > 0)
        deliver_links(request->links, sink);
    for (uint32_t i = 0; i < request->step_count; i++) {
        if (steps[i].role == ROLE_MODEL || steps[i].role == ROLE_TOOL)
            tell(&steps[i], sink);
        else if (steps[i].role == ROLE_RELAYED)
            relayed_deliver(request, &steps[i], sink);
    }
    /* After the calls that they add up. */
    for (uint32_t i = 0; i < request->step_count; i++) {
        if (steps[i].role == ROLE_RUN || steps[i].role == ROLE_FRAMEWORK)
            tell(&steps[i], sink);
    }
    sink->counts.mapped += request->counts.mapped;
    sink->counts.ignored += request->counts.ignored;
    sink->counts.rejected += request->counts.rejected;
    if (!sink->rejection)
        sink->rejection = request->rejection;
}
