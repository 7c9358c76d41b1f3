/* Says in words what an item became, and why. */
#include "otlp/request.h"

#include <inttypes.h>
#include <signalbus/text.h>

// clang-format off
static const char *const outcomes[] = {
    [ROLE_NONE] = "ignored",
    [ROLE_MODEL] = "model call",
    [ROLE_TOOL] = "tool call",
    [ROLE_RUN] = "run",
    [ROLE_RELAYED] = "event of another signalbus",
    [ROLE_FRAMEWORK] = "framework span",
};

static const char *const rules[] = {
    [RULE_UNKNOWN] = "no attribute marks it as a call or a run",
    [RULE_MARK] = "its mark says so",
    [RULE_NAMES_TOOL] = "it is a step that names a tool",
    [RULE_COUNTS] = "it has a model and token counts",
    [RULE_AGENT_COUNTS] = "it is an agent's total, which stands for its calls unless they have spans",
    [RULE_LLM_STEP] = "it has a reply, and its name ends in .llm",
    [RULE_OWN_EVENTS] = "it repeats a log event of the same program",
    [RULE_IN_TOTAL] = "its counts are not final, and its run's total has them",
    [RULE_CACHE_HIT] = "its reply came from the framework's cache",
    [RULE_NO_OUTCOME] = "it has neither usage nor an error",
    [RULE_NO_REPLY] = "it has no usage, error or reply, so it only prepares a request",
    [RULE_STREAM_EVENT] = "it is a warm-up, or a failure that the end of its stream repeats",
    [RULE_STOCK_WRAPPER] = "it is a framework's wrapper round its agents, with the default name",
    [RULE_INNER] = "it is a node of a graph, or a step of a run",
    [RULE_NAMED_AS_AGENT] = "it has the name of its agent",
    [RULE_UNNAMED_AGENT] = "it names no agent, so it is a run unless it only wraps one",
    [RULE_FRAMEWORK] = "the outermost such span is the run of calls that have no other",
    [RULE_RELAYED] = "it has the attribute signalbus.event",
    [RULE_BAD_ID] = "its trace id or span id is missing or malformed",
};
// clang-format on

/* Quoted, since a producer's text can hold anything. */
static void put_text(const struct otlp_request *request, const char *label, sb_str text)
{
    if (text.len == 0)
        return;
    sb_text_puts(request->explanation, label);
    sb_text_quote(request->explanation, text_mend(request->text, text, TEXT_MAX_NAME));
}

static void put_model_call(const struct otlp_request *request, const struct step *step)
{
    const sb_usage *usage = &step->model.usage;

    put_text(request, " of ", step->name);
    put_text(request, " from ", step->model.provider);
    if (step->model.grade == USAGE_MISSING)
        sb_text_puts(request->explanation, ", no usage");
    else
        g_string_append_printf(request->explanation,
                               ", %" PRId64 " in, %" PRId64 " cache read, %" PRId64
                               " cache write, %" PRId64 " out",
                               usage->input_tokens, usage->cache_read_tokens,
                               usage->cache_write_tokens, usage->output_tokens);
    if (step->model.is_free)
        sb_text_puts(request->explanation, ", free from a cache");
    put_text(request, ", doubt ", usage->doubt);
    put_text(request, ", response ", step->model.response_id);
    put_text(request, ", request ", step->model.request_id);
}

static void put_outcome(const struct otlp_request *request, const struct step *step)
{
    sb_text_puts(request->explanation, step->failed ? "\n    failed " : "\n    ");
    sb_text_puts(request->explanation,
                 step->rule == RULE_BAD_ID ? "rejected" : outcomes[step->role]);
    if (step->role == ROLE_MODEL)
        put_model_call(request, step);
    else if (step->role == ROLE_TOOL)
        put_text(request, " of ", step->name);
    else if (step->role != ROLE_NONE)
        put_text(request, " of ", step->agent_name);
}

void request_explain(const struct otlp_request *request, const struct item *item,
                     const struct step *step)
{
    GString *out = request->explanation;
    char digits[2 * sizeof item->ids.span];
    sb_str span_id = text_from_id(digits, item->ids.span, sizeof item->ids.span);

    if (item->is_log)
        sb_text_puts(out, "log record");
    else
        g_string_append_printf(out, "span %.*s", (int)span_id.len, span_id.ptr);
    put_text(request, " ", item->name);
    put_text(request, " in scope ", item->scope);
    put_outcome(request, step);
    g_string_append_printf(out, "\n    because %s", rules[step->rule]);
    if (item->mark)
        g_string_append_printf(out, " (%s = %s)", item_key(item, FACT_MARK).ptr,
                               item->mark->value.ptr);
    if (step->has_unread_counts)
        sb_text_puts(out, "; it counts tokens, but no known dialect makes it a model call");
    sb_text_puts(out, "\n");
}
