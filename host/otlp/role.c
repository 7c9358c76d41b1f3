/* Decides what a span or a log record stands for, from its own attributes alone. */
#include "event/usage_reading.h"
#include "otlp/names.h"

static sb_str metadata_text(struct json_parser *parser, const struct json *root, const char *key)
{
    const struct json *value = json_member(parser, root, key);

    return value && json_is_string(value) ? json_text(parser, value) : (sb_str){0};
}

/* Sets the agent's name, and returns whether the span is in a node of a graph. */
static bool read_graph(struct step *step, const struct item *item, struct otlp_request *request)
{
    sb_str text = item_text(item, FACT_GRAPH_METADATA);
    const struct json *root = request_parse(request, text);

    step->agent_name = name_of_fact(request, item, FACT_AGENT_NAME);
    if (!root)
        return item_has(item, FACT_GRAPH_NODE);
    if (!step->agent_name.ptr) {
        sb_str name = metadata_text(request->parser, root, "lc_agent_name");

        step->agent_name = text_keep(request->text, text_mend(request->text, name, TEXT_MAX_NAME));
    }
    return metadata_text(request->parser, root, "langgraph_node").ptr != NULL;
}

/* Such as "run_agent_step NAME" or "invoke_agent NAME step_1". NAME may have any word in it. */
static bool is_named_as_step(sb_str span_name, sb_str agent)
{
    if (!agent.ptr || agent.len == 0 || span_name.len <= agent.len)
        return false;
    const char *found =
        memmem(span_name.ptr, MIN(span_name.len, TEXT_MAX_NAME), agent.ptr, agent.len);
    if (!found)
        return false;
    sb_str before = {span_name.ptr, (size_t)(found - span_name.ptr)};
    sb_str after = {found + agent.len, span_name.len - before.len - agent.len};
    return name_has_word(before, step_words) || name_has_word(after, step_words);
}

/* Some producers call anything an agent: what starts one, a turn with no name, a graph's node. */
static bool may_be_no_agent(const struct step *step, const struct item *item)
{
    if (text_ends_with(step->agent_name, "Runner") ||
        text_is_among_any_case(step->agent_name, stock_teams))
        return true;
    if (!step_has_parent(step))
        return false;
    if (!step->agent_name.ptr && sb_str_equal(item->name, sb_str_of("invoke_agent")))
        return true;
    return is_named_as_step(item->name, step->agent_name) ||
           usage_mentions(step->agent_name, "middleware.") ||
           text_is_among(item_text(item, FACT_PROVIDER), graph_libraries);
}

/* Every span inside an agent may carry the agent's name, but only its own has that name too. */
static void weigh_run(struct step *step, const struct item *item, struct otlp_request *request,
                      bool is_in_graph)
{
    bool is_run = step->role == ROLE_RUN;

    if (is_run && !is_in_graph && may_be_no_agent(step, item)) {
        step_decide(step, ROLE_FRAMEWORK, RULE_FRAMEWORK);
        if (!step->agent_name.ptr)
            step->agent_name = name_of_span(request, item);
        return;
    }
    if (item->is_log || (is_run && !is_in_graph && item_has(item, FACT_AGENT_NAME)))
        return;
    if (!is_run && text_is_among(item->name, stock_wrappers)) {
        step_decide(step, ROLE_NONE, RULE_STOCK_WRAPPER);
        return;
    }
    bool is_inner = step->quirks & QUIRK_INNER && step_has_parent(step);
    /* A graph that is started in a tool of another is called a step. */
    if (is_inner && !is_in_graph) {
        step_decide(step, ROLE_NONE, RULE_INNER);
        return;
    }
    sb_str own_name = name_of_span(request, item);
    if (step->agent_name.ptr && sb_str_equal(step->agent_name, own_name))
        step_decide(step, ROLE_RUN, RULE_NAMED_AS_AGENT);
    else if (step_has_parent(step) && (is_in_graph || (is_run && item_is_instant(item))))
        step_decide(step, ROLE_NONE, RULE_INNER);
    else if (is_run)
        step_decide(step, ROLE_RUN,
                    item_has(item, FACT_ENTITY_NAME) ? RULE_MARK : RULE_UNNAMED_AGENT);
    else
        step_decide(step, ROLE_FRAMEWORK, RULE_FRAMEWORK);
    if (!step->agent_name.ptr)
        step->agent_name = own_name;
}

/* Spans made by hand often name no operation. One that names an operation unknown to us may be
 * a step that adds up its calls, unless it has a reply of its own or a call's name. */
static bool may_be_call(const struct item *item)
{
    if (item->is_log)
        return false;
    if (item_has(item, FACT_RESPONSE_ID) || item_has(item, FACT_SETTINGS) ||
        name_is_of_model(item) || text_starts_among(item->name, call_span_starts))
        return true;
    return !item->has_mark_key && (!item->usage_is_loose || name_has_word(item->name, call_words));
}

static bool is_of_framework(const struct step *step, const struct item *item)
{
    return item->has_mark_key || step->quirks & QUIRK_OF_FRAMEWORK ||
           item_has(item, FACT_AGENT_NAME);
}

/* Its model and counts may be only in that reply. */
static bool is_llm_step_with_reply(const struct item *item)
{
    return !item->is_log && item_has(item, FACT_REPLY) && text_ends_with(item->name, ".llm");
}

static bool is_named_as_agent(const struct item *item)
{
    return name_has_word(item->name, agent_words) && !name_has_word(item->name, call_words) &&
           !item_has(item, FACT_RESPONSE_ID) && !name_is_of_model(item);
}

/* Counts that are no call's are mostly the sum of the calls under a framework's span. */
static void weigh_unmarked(struct step *step, const struct item *item)
{
    bool has_tokens = item_has_tokens(item);
    bool has_model = item_has(item, FACT_MODEL) || item_has(item, FACT_SETTINGS);

    if (has_tokens && has_model && may_be_call(item)) {
        step_decide(step, ROLE_MODEL, is_named_as_agent(item) ? RULE_AGENT_COUNTS : RULE_COUNTS);
        return;
    }
    if (is_llm_step_with_reply(item)) {
        step_decide(step, ROLE_MODEL, RULE_LLM_STEP);
        return;
    }
    step->has_unread_counts = has_tokens || item->has_foreign_count;
    if (!item->is_log && (step->has_unread_counts || is_of_framework(step, item)))
        step_decide(step, ROLE_FRAMEWORK, RULE_FRAMEWORK);
}

/* Any span may name a tool, such as a build's. That of a call says so in its own name. */
static bool is_plain_step(const struct step *step, const struct item *item)
{
    if (item->mark)
        return step->quirks & QUIRK_INNER;
    if (item->is_log || item_has_tokens(item))
        return false;
    return step->quirks & QUIRK_OF_FRAMEWORK || text_starts_among(item->name, tool_span_starts) ||
           text_starts_with(name_last_part(item->name), "execute_tool");
}

/* Its tokens are those of the calls in it. */
static bool is_loop(const struct item *item)
{
    return !item->is_log && item_has(item, FACT_TURNS);
}

/* Of a call's phases only its end counts, and a run has a span of its own. */
static bool is_mere_phase(const struct item *item)
{
    sb_str phase = name_of_phase(item);

    return phase.ptr && item->mark &&
           (item->mark->role == ROLE_RUN || !text_is_among(phase, end_phases));
}

void step_read_role(struct step *step, const struct item *item, struct otlp_request *request)
{
    if (step->quirks & QUIRK_OWN_EVENTS && (!item->is_log || step->quirks & QUIRK_OF_ITS_SPAN))
        step_decide(step, ROLE_NONE, RULE_OWN_EVENTS);
    else if (is_mere_phase(item))
        step_decide(step, ROLE_NONE, RULE_INNER);
    else if (item_has(item, FACT_TOOL_NAME) && is_plain_step(step, item))
        step_decide(step, ROLE_TOOL, RULE_NAMES_TOOL);
    else if (item->mark)
        step_decide(step, item->mark->role, RULE_MARK);
    else if (is_loop(item))
        step_decide(step, ROLE_FRAMEWORK, RULE_FRAMEWORK);
    else
        weigh_unmarked(step, item);
    if (step->role == ROLE_NONE)
        return;

    bool is_in_graph = read_graph(step, item, request);
    if (step->role == ROLE_RUN || step->role == ROLE_FRAMEWORK)
        weigh_run(step, item, request, is_in_graph);
    if (item->mark && (!step->agent_name.ptr || step->quirks & QUIRK_NICKNAMES))
        step->agent_name = sb_str_of(item->mark->agent);
}
