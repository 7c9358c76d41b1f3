#include "otlp/step.h"

#include "base/hash.h"
#include "common/decimal.h"
#include "otlp/request.h"
#include "otlp/text.h"

#include <signalbus/text.h>

enum {
    LARGEST_TOOL_INPUT = 1 << 20,
    MS_TO_NS_SCALE = 6,
    FIRST_HTTP_ERROR = 400,
    LAST_HTTP_ERROR = 599,
};

uint64_t step_key(const struct step *step, const uint8_t span[8])
{
    struct ids ids = step->ids;

    memcpy(ids.span, span, sizeof ids.span);
    return hash_64(&ids, offsetof(struct ids, parent), step->origin->seed);
}

static sb_str read_name(struct otlp_request *request, const struct item *item, enum fact fact)
{
    if (!item_has(item, fact))
        return (sb_str){0};
    return text_mend(request->text, item_text(item, fact), TEXT_MAX_NAME);
}

/* The name of the tool or agent that the item stands for. */
static sb_str read_own_name(struct otlp_request *request, const struct item *item, enum fact fact)
{
    sb_str name = read_name(request, item, item_has(item, fact) ? fact : FACT_ENTITY_NAME);

    return name.ptr || item->is_log ? name : text_mend(request->text, item->name, TEXT_MAX_NAME);
}

static sb_str read_provider(struct otlp_request *request, const struct item *item, unsigned quirks)
{
    sb_str name = read_name(request, item, FACT_PROVIDER);

    if (!name.ptr)
        return name;
    const char *dot = quirks & QUIRK_DOTTED_PROVIDER ? memchr(name.ptr, '.', name.len) : NULL;
    if (dot)
        name.len = (size_t)(dot - name.ptr);
    if (name.len == 0 || !g_ascii_isupper(*name.ptr))
        return name;
    g_autofree char *lower = g_ascii_strdown(name.ptr, (gssize)name.len);
    return text_keep(request->text, sb_str_of(lower));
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

static void read_identity(struct step *step, const struct item *item)
{
    step->ids = item->ids;
    step->is_log = item->is_log;
    step->in_trace = !item->is_log || (step->quirks & QUIRK_OF_ITS_SPAN &&
                                       id_is_set(item->ids.span, sizeof item->ids.span));
    if (step->in_trace) {
        step->key = step_key(step, step->ids.span);
    } else {
        uint64_t parts[] = {item->digest, (uint64_t)step->end_ns, item->observed_ns};

        step->key = hash_64(parts, sizeof parts, step_key(step, step->ids.span));
    }
    step->id = step->key;
}

static enum role read_role(const struct item *item, unsigned quirks)
{
    if (quirks & QUIRK_OWN_EVENTS && (!item->is_log || quirks & QUIRK_OF_ITS_SPAN))
        return ROLE_NONE;
    if (item->mark)
        return item->mark->role;
    /* Spans made by hand often name no operation. */
    bool is_call = !item->has_mark_key && item_has(item, FACT_MODEL) && item_has_tokens(item);
    return is_call ? ROLE_MODEL : ROLE_NONE;
}

static void read_model_call(struct step *step, struct item *item, struct otlp_request *request)
{
    step->name = read_name(request, item, FACT_MODEL);
    step->stop_reason = read_stop_reason(item);
    step->model.provider = read_provider(request, item, step->quirks);
    step->model.tier = read_name(request, item, FACT_TIER);
    step_read_usage(step, item, request);

    bool was_billed = step->model.grade != USAGE_MISSING || step->model.picousd > 0;
    if (step->quirks & QUIRK_NEEDS_OUTCOME && !was_billed && !step->failed)
        step->role = ROLE_NONE;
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
    step->name = read_own_name(request, item, FACT_TOOL_NAME);
    step->tool.id = read_name(request, item, FACT_TOOL_ID);
    step->tool.input = read_tool_input(request, item);
}

static void read_run(struct step *step, const struct item *item, struct otlp_request *request)
{
    if (!item->is_log)
        step->agent_name = read_own_name(request, item, FACT_AGENT_NAME);
    step->run_key = step->key;
    step->stop_reason = step->failed ? sb_str_of("error") : read_stop_reason(item);
    item_number(item, FACT_TURNS, 0, &step->run.turns);
}

void step_read(struct step *step, struct item *item, struct otlp_request *request)
{
    step->quirks = request->scope_quirks | (item->mark ? item->mark->quirks : 0);
    step->role = read_role(item, step->quirks);
    read_times(step, item);
    read_identity(step, item);
    if (step->role == ROLE_NONE)
        return;

    step->run_id = read_name(request, item, FACT_RUN_ID);
    step->agent_name = read_name(request, item, FACT_AGENT_NAME);
    if (!step->agent_name.ptr && item->mark)
        step->agent_name = sb_str_of(item->mark->agent);
    step->failed = has_failed(item, step->quirks);
    if (step->failed)
        step->error = read_error(request, item);

    if (step->role == ROLE_MODEL)
        read_model_call(step, item, request);
    else if (step->role == ROLE_TOOL)
        read_tool_call(step, item, request);
    else
        read_run(step, item, request);
}
