#include "otlp/miscounts.h"

#include "event/usage_reading.h"
#include "otlp/names.h"

#define DOUBTFUL_OUTPUT COST_NOTE_DOUBTFUL_COUNT ": output_tokens"

enum {
    SHORTEST_TOOL_CALL = 10, /* Both are in tokens. */
    SHORTEST_CACHED_PROMPT = 1024
};

/* The producer's own estimate was made from the wrong counts. */
static void drop_estimate(struct step *step)
{
    if (!step->model.is_estimate)
        return;
    step->model.picousd = 0;
    step->model.is_estimate = false;
}

/* It replaces any other doubt, since it decides how the call is merged with its copies. */
static void doubt(struct step *step, const char *note)
{
    step->model.usage.doubt = sb_str_of(note);
    step->model.grade = USAGE_UNSURE;
    drop_estimate(step);
}

/* The span's name has the model as the agent gave it: "generate_content openai/gpt-5". Google's
 * ADK has clients of its own for these families only, and LiteLLM's names start with a provider. */
static bool went_through_litellm(const struct step *step, const struct item *item)
{
    sb_str name = usage_mentions(item->name, "/") ? item->name : step->name;

    if (usage_mentions(name, "/"))
        return !usage_mentions(name, "models/") && !usage_mentions(name, "projects/");
    return !usage_mentions(name, "gemini") && !usage_mentions(name, "gemma") &&
           !usage_mentions(name, "claude");
}

/* A later release may count right, and its spans would look the same. */
static void remove_second_reasoning(struct step *step, const struct item *item)
{
    sb_usage *usage = &step->model.usage;

    if (usage->reasoning_tokens == 0 || usage->output_tokens < 2 * usage->reasoning_tokens ||
        !went_through_litellm(step, item))
        return;
    usage->output_tokens -= usage->reasoning_tokens;
    doubt(step, DOUBTFUL_OUTPUT);
}

/* The run's span id serves as the id under which a loop's span and its sum find each other. */
static void mark_as_loop(struct step *step, struct otlp_request *request)
{
    char digits[2 * sizeof step->ids.parent];

    step->model.request_id =
        text_keep(request->text, text_from_id(digits, step->ids.parent, sizeof step->ids.parent));
    doubt(step, COST_NOTE_TOTAL_OF_CALLS);
}

/* Claude's stream starts with a count of a few tokens. Some producers never replace it, and none
 * can if the stream is abandoned. */
static bool has_first_count(const struct step *step)
{
    int64_t output = step->model.usage.output_tokens;

    if (output >= SHORTEST_TOOL_CALL || step->model.grade != USAGE_SURE ||
        !usage_mentions(step->name, "claude"))
        return false;
    return sb_str_equal(step->stop_reason, sb_str_of("tool_use")) ||
           (output == 1 && !step->stop_reason.ptr && !step->is_log);
}

/* LangChain gives Claude's cache writes by lifetime, with a total of 0, and MLflow keeps only that.
 * They are then a part of the input. */
static bool may_hide_cache_writes(const struct step *step, const struct item *item)
{
    const sb_usage *usage = &step->model.usage;

    return step->quirks & QUIRK_HIDES_WRITES && step->model.grade == USAGE_SURE &&
           text_starts_with(item->name, "ChatAnthropic") && usage->cache_write_tokens == 0 &&
           usage_all_input(usage) >= SHORTEST_CACHED_PROMPT;
}

void miscount_repair(struct step *step, const struct item *item, struct otlp_request *request)
{
    if (step->model.grade == USAGE_MISSING || step->quirks & QUIRK_EMBEDDING)
        return;
    if (has_first_count(step))
        doubt(step, COST_NOTE_MISSING_COUNT ": output_tokens");
    if (may_hide_cache_writes(step, item))
        doubt(step, COST_NOTE_MISSING_COUNT ": cache_write_tokens");
    if (step->quirks & QUIRK_ROUGH_COST ||
        (step->quirks & QUIRK_THOUGHTS_APART && step->model.usage.reasoning_tokens > 0))
        drop_estimate(step);
    if (step->quirks & QUIRK_OMITS_THOUGHTS && step->model.usage.reasoning_tokens == 0)
        doubt(step, COST_NOTE_MISSING_COUNT ": output_tokens");
    if (step->quirks & QUIRK_REASONING_TWICE)
        remove_second_reasoning(step, item);
    if (step->quirks & QUIRK_STREAM_TOO_LONG && item_is_positive(item, FACT_IS_STREAM))
        doubt(step, DOUBTFUL_OUTPUT);
    if (step->quirks & QUIRK_LAST_CALL_ONLY && item_is_positive(item, FACT_TOOLS_OFFERED) &&
        step_has_parent(step))
        mark_as_loop(step, request);
}

/* The CLI that made the calls may report them too, with its session as their process. */
static void mark_as_total(struct step *sum, const struct step *run, const struct item *item,
                          struct otlp_request *request)
{
    sb_str session = name_of_fact(request, item, FACT_SESSION_ID);

    if (session.len > 0)
        sum->process = session;
    sum->start_ns = run->start_ns;
    doubt(sum, COST_NOTE_TOTAL_OF_CALLS);
}

/* It stands as a span under the run's, from a library of its own. */
void miscount_read_sum(struct step *sum, const struct step *run, const struct item *item,
                       struct otlp_request *request)
{
    *sum = (struct step){
        .origin = run->origin,
        .library = sb_str_of("sum of a run"),
        .process = run->process,
        .ids = run->ids,
        .key = ~run->key,
        .start_ns = run->end_ns,
        .end_ns = run->end_ns,
        .role = ROLE_MODEL,
        .rule = RULE_COUNTS,
        .quirks = run->quirks,
        .in_trace = true,
        .name = name_of_fact(request, item, FACT_MODEL),
    };
    memcpy(sum->ids.parent, run->ids.span, sizeof sum->ids.parent);
    memcpy(sum->ids.span, &sum->key, sizeof sum->ids.span);
    sum->model.provider = name_of_provider(request, item, sum);
    step_read_usage(sum, item, request);
    if (sum->model.grade == USAGE_MISSING)
        sum->role = ROLE_NONE;
    else if (sum->quirks & QUIRK_TOTAL_ONLY)
        mark_as_total(sum, run, item, request);
    else
        mark_as_loop(sum, request);
}
