#include "otlp/step.h"

#include "base/hash.h"
#include "common/decimal.h"
#include "otlp/cache_hits.h"
#include "otlp/miscounts.h"
#include "otlp/names.h"
#include "otlp/payload.h"

#include <signalbus/text.h>

enum {
    LARGEST_TOOL_INPUT = 1 << 20,
    MS_TO_NS_SCALE = 6,
    FIRST_HTTP_ERROR = 400,
    LAST_HTTP_ERROR = 599,
};

static uint64_t step_key(const struct step *step, const uint8_t span[8])
{
    struct ids ids = step->ids;

    memcpy(ids.span, span, sizeof ids.span);
    return hash_64(&ids, offsetof(struct ids, parent), step->origin->seed);
}

static sb_str read_stop_reason(const struct item *item)
{
    sb_str reason = item_text(item, FACT_STOP_REASON);

    /* LiteLLM sends the array as JSON text. */
    if (text_starts_with(reason, "[\"")) {
        const char *end = memchr(reason.ptr + 2, '"', reason.len - 2);

        reason = (sb_str){reason.ptr + 2, end ? (size_t)(end - reason.ptr) - 2 : 0};
    }
    for (const struct synonym *row = stop_reasons; reason.ptr && row->theirs.ptr; row++) {
        if (sb_str_equal(reason, row->theirs))
            return row->ours;
    }
    return text_is_identifier(reason) ? reason : (sb_str){0};
}

static bool has_failed(const struct item *item, unsigned quirks)
{
    int64_t success;

    if (quirks & QUIRK_OK_AT_START && item->exception_type.ptr)
        return true;
    if (item->status != STATUS_UNSET)
        return item->status == STATUS_ERROR;
    if (item_number(item, FACT_SUCCESS, 0, &success))
        return !success;
    if (item_has(item, FACT_SUCCESS))
        return !sb_str_equal(item_text(item, FACT_SUCCESS), sb_str_of("true"));
    return quirks & QUIRK_FAILURE || item_has(item, FACT_ERROR_TYPE) ||
           item_has(item, FACT_ERROR_TEXT);
}

/* Messages can quote a prompt, so only the error's type and HTTP status are kept. */
static sb_str read_error(struct otlp_request *request, const struct item *item)
{
    sb_str type = item_text(item, FACT_ERROR_TYPE);
    int64_t status;

    if (!text_is_identifier(type))
        type = text_is_identifier(item->exception_type) ? item->exception_type : sb_str_of("error");
    if (!item_number(item, FACT_HTTP_STATUS, 0, &status) || status < FIRST_HTTP_ERROR ||
        status > LAST_HTTP_ERROR)
        return type;
    g_autofree char *both = g_strdup_printf("%.*s (HTTP %d)", (int)type.len, type.ptr, (int)status);
    return text_keep(request->text, sb_str_of(both));
}

/* Arguments that are no JSON become a JSON string. */
static sb_str read_tool_input(struct otlp_request *request, const struct item *item)
{
    sb_str text = item_text(item, FACT_TOOL_INPUT);
    const char *cause;

    if (!request->options->tool_arguments || !text.ptr)
        return (sb_str){0};
    text = text_keep(request->text, text_mend(request->text, text, LARGEST_TOOL_INPUT));

    const struct json *root = json_parse(request_parser(request), text, &cause);
    if (root)
        return text_keep(request->text, json_one_line(request->parser, root));
    g_autoptr(GString) quoted = g_string_new(NULL);
    sb_text_quote(quoted, text);
    return text_keep(request->text, sb_text_view(quoted));
}

static void read_times(struct step *step, const struct item *item)
{
    uint64_t end = item->end_ns ? item->end_ns : item->is_log ? item->observed_ns : item->start_ns;
    int64_t duration;

    step->start_ns = step->end_ns = end <= INT64_MAX ? (int64_t)end : 0;
    if (item->start_ns > 0 && item->start_ns < (uint64_t)step->end_ns)
        step->start_ns = (int64_t)item->start_ns;
    if (item_number(item, FACT_DURATION_MS, MS_TO_NS_SCALE, &duration) && duration < step->end_ns)
        step->start_ns = step->end_ns - duration;
}

static sb_str library_of_log(struct otlp_request *request, sb_str producer)
{
    char library[TEXT_MAX_NAME + sizeof "/log"];

    g_snprintf(library, sizeof library, "%.*s/log", (int)producer.len, producer.ptr);
    return text_keep(request->text, sb_str_of(library));
}

static void read_identity(struct step *step, const struct item *item)
{
    step->in_trace = !item->is_log || (step->quirks & QUIRK_OF_ITS_SPAN &&
                                       id_is_set(item->ids.span, sizeof item->ids.span));
    if (step->in_trace) {
        step->key = step_key(step, step->ids.span);
    } else {
        uint64_t parts[] = {item->digest, (uint64_t)step->end_ns, item->observed_ns};

        step->key = hash_64(parts, sizeof parts, step_key(step, step->ids.span));
    }
}

/* A log record has the id of whichever span was current: its call's, or after a stream often its
 * caller's, or none. So where a copy can be found without that id, the record is a report of its
 * own, and stands under that span. */
static void detach_log(struct step *step, const struct item *item, struct otlp_request *request)
{
    sb_str response_id = item_text(item, FACT_RESPONSE_ID);

    if (step->in_trace && !response_id.ptr)
        return;
    step->library = library_of_log(request, step->library);
    if (!step->in_trace)
        return;
    step->key = hash_64(response_id.ptr, response_id.len, step->key);
    memcpy(step->ids.parent, step->ids.span, sizeof step->ids.parent);
    memcpy(step->ids.span, &step->key, sizeof step->ids.span);
}

static bool has_reply(const struct step *step, const struct item *item)
{
    return step->model.response_id.ptr || item_has(item, FACT_STOP_REASON) ||
           item_has(item, FACT_REPLY_PART) ||
           (item_has(item, FACT_REPLY) &&
            (name_is_of_model(item) || text_is_among(item->name, model_classes)));
}

static bool ends_real_stream(const struct step *step, const struct item *item)
{
    if (!step->failed)
        return step->model.usage.output_tokens > 0;
    return sb_str_equal(item_text(item, FACT_STREAM_EVENT), sb_str_of("response.completed"));
}

static void make_free(struct step *step)
{
    step->model.is_free = true;
    step->model.is_estimate = false;
    step->model.picousd = 0;
}

static void split_model_name(struct step *step, sb_str name)
{
    const char *slash = name.len > 0 ? memchr(name.ptr, '/', name.len) : NULL;

    step->name = name;
    if (!slash)
        return;
    step->model.provider = (sb_str){name.ptr, (size_t)(slash - name.ptr)};
    step->name = (sb_str){slash + 1, name.len - step->model.provider.len - 1};
}

static void read_model_call(struct step *step, struct item *item, struct otlp_request *request)
{
    step->name = name_of_fact(request, item, FACT_MODEL);
    if (!step->name.ptr && item_has_tokens(item))
        step->name = payload_read_model(request, item_text(item, FACT_SETTINGS));
    step->stop_reason = read_stop_reason(item);
    step->model.provider = name_of_provider(request, item, step);
    if (step->quirks & QUIRK_NAMED_AS_MODEL)
        split_model_name(step, name_of_span(request, item));
    step->model.tier = name_of_fact(request, item, FACT_TIER);
    step_read_usage(step, item, request);
    miscount_repair(step, item, request);

    bool was_billed = step->model.grade != USAGE_MISSING || step->model.picousd > 0;
    bool has_outcome = was_billed || step->failed;
    /* Some producers call any search for documents an embedding. */
    bool is_retrieval = step->quirks & QUIRK_EMBEDDING && !step->name.ptr;
    enum cache_hit hit = cache_hit_of(step, item, request);
    if (hit == HIT_WITH_COPIES)
        make_free(step);
    else if (hit == HIT_ALONE)
        step_decide(step, ROLE_NONE, RULE_CACHE_HIT);
    else if (!step->failed && step->quirks & QUIRK_PARTIAL_CALLS)
        step_decide(step, ROLE_NONE, RULE_IN_TOTAL);
    else if (!has_outcome && (step->quirks & QUIRK_NEEDS_OUTCOME || is_retrieval))
        step_decide(step, ROLE_NONE, RULE_NO_OUTCOME);
    else if (!has_outcome && step->quirks & QUIRK_NEEDS_REPLY && !has_reply(step, item))
        step_decide(step, ROLE_NONE, RULE_NO_REPLY);
    else if (step->quirks & QUIRK_STREAM_EVENTS && !ends_real_stream(step, item))
        step_decide(step, ROLE_NONE, RULE_STREAM_EVENT);
    /* A stream that broke off has cost money, and only a completed call can say so. */
    if (step->failed && was_billed) {
        step->failed = false;
        step->stop_reason = sb_str_of("error");
    }
    /* Without the agent's name it is better off waiting to be adopted. */
    if (step->quirks & QUIRK_PARENT_IS_RUN && step_has_parent(step) && step->agent_name.ptr)
        step->run_key = step_key(step, step->ids.parent);
}

static void read_tool_call(struct step *step, const struct item *item, struct otlp_request *request)
{
    step->name = name_of_fact(request, item, FACT_TOOL_NAME);
    if (!step->name.ptr)
        step->name = name_of_span(request, item);
    step->tool.id = name_of_fact(request, item, FACT_TOOL_ID);
    step->tool.input = read_tool_input(request, item);
    if (text_is_among(step->name, stock_non_tools))
        step_decide(step, ROLE_NONE, RULE_INNER);
}

static void read_run(struct step *step, const struct item *item)
{
    step->run_key = step->key;
    step->stop_reason = step->failed ? sb_str_of("error") : read_stop_reason(item);
    item_number(item, FACT_TURNS, 0, &step->run.turns);
}

/* A sub-agent's prompts have the id RUN#TURN. A tool's record does not say who its caller is. */
static sb_str subagent_of(const struct step *step, const struct item *item,
                          struct otlp_request *request)
{
    bool is_said = sb_str_equal(item_text(item, FACT_CALLER), sb_str_of("subagent"));

    if (!is_said && step->role != ROLE_TOOL)
        return (sb_str){0};
    sb_str run = name_of_fact(request, item, FACT_PROMPT_ID);
    const char *end = run.ptr ? memchr(run.ptr, '#', run.len) : NULL;
    if (end)
        run.len = (size_t)(end - run.ptr);
    return is_said || (end && !sb_str_equal(run, step->session_id)) ? run : (sb_str){0};
}

/* A CLI's log event. Its session file is another library, which tells of the same calls.
 * A file has no resource, so the id that it bears stands for the process. */
static void read_session(struct step *step, const struct item *item, struct otlp_request *request)
{
    step->library = library_of_log(request, sb_str_of(item->mark->agent));
    step->session_id = name_of_fact(request, item, FACT_SESSION_ID);
    if (step->session_id.len > 0)
        step->process = step->session_id;
    if (step->run_id.ptr)
        return;

    step->run_id = subagent_of(step, item, request);
    if (step->run_id.len > 0) {
        step->process = step->run_id;
        step->agent_name = (sb_str){0}; /* Its run has the name. */
    }
}

void step_read(struct step *step, struct item *item, struct otlp_request *request)
{
    step->quirks = request->scope_quirks | (item->mark ? item->mark->quirks : 0);
    step->ids = item->ids;
    step->is_log = item->is_log;
    step_read_role(step, item, request);
    if (step->role == ROLE_NONE)
        return;

    read_times(step, item);
    read_identity(step, item);
    step->library = request->library;
    step->process = (sb_str){step->origin->process, sizeof step->origin->process};
    step->run_id = name_of_fact(request, item, FACT_RUN_ID);
    if (item->mark && item->mark->agent)
        read_session(step, item, request);
    if (step->quirks & QUIRK_OF_ITS_SPAN)
        detach_log(step, item, request);
    step->failed = has_failed(item, step->quirks);
    if (step->failed)
        step->error = read_error(request, item);

    if (step->role == ROLE_MODEL)
        read_model_call(step, item, request);
    else if (step->role == ROLE_TOOL)
        read_tool_call(step, item, request);
    else
        read_run(step, item);
}

void step_wrap(struct step *wrapper, struct step *total, const struct item *item,
               struct otlp_request *request)
{
    uint64_t span = ~total->key;

    *wrapper = (struct step){
        .origin = total->origin,
        .library = total->library,
        .ids = total->ids,
        .start_ns = total->start_ns,
        .end_ns = total->end_ns,
        .role = ROLE_FRAMEWORK,
        .rule = RULE_FRAMEWORK,
        .in_trace = true,
        .failed = has_failed(item, total->quirks),
        .agent_name = total->agent_name.ptr ? total->agent_name : name_of_span(request, item),
    };
    memcpy(wrapper->ids.span, &span, sizeof wrapper->ids.span);
    memcpy(total->ids.parent, &span, sizeof total->ids.parent);
    wrapper->key = step_key(wrapper, wrapper->ids.span);
    read_run(wrapper, item);
}
