#include "span.h"

#include "common/amendment.h"
#include "common/clock.h"
#include "common/json_writer.h"
#include "common/relay_id.h"
#include "proto.h"
#include "words.h"

#include <signalbus/cut.h>

enum {
    SPAN_TRACE_ID = WIRE_BYTES(1), /* A Link starts with the same two. */
    SPAN_ID = WIRE_BYTES(2),
    SPAN_PARENT_ID = WIRE_BYTES(4),
    SPAN_NAME = WIRE_BYTES(5),
    SPAN_KIND = WIRE_VARINT(6),
    SPAN_START = WIRE_FIXED64(7),
    SPAN_END = WIRE_FIXED64(8),
    SPAN_ATTRIBUTE = WIRE_BYTES(9),
    SPAN_LINK = WIRE_BYTES(13),
    SPAN_STATUS = WIRE_BYTES(15),
    STATUS_CODE = WIRE_VARINT(3),

    KIND_INTERNAL = 1,
    KIND_CLIENT = 3,
    STATUS_ERROR = 2,

    LONGEST_SUBJECT = 256,
};

/* Leaves an empty one out. */
static inline void put_text(GString *out, const char *key, sb_str text)
{
    if (text.len > 0)
        proto_text_attribute(out, SPAN_ATTRIBUTE, sb_str_of(key), text);
}

static inline void put_list_of_one(GString *out, const char *key, sb_str text)
{
    size_t element_len = proto_size(text.len);

    proto_begin_attribute(out, SPAN_ATTRIBUTE, sb_str_of(key), proto_size(proto_size(element_len)));
    proto_varint(out, ANY_ARRAY, proto_size(element_len));
    proto_varint(out, ARRAY_VALUE, element_len);
    proto_bytes(out, ANY_STRING, text.ptr, text.len);
}

static inline void put_int(GString *out, const char *key, int64_t number)
{
    proto_begin_attribute(out, SPAN_ATTRIBUTE, sb_str_of(key), proto_head_size((uint64_t)number));
    proto_varint(out, ANY_INT, (uint64_t)number);
}

static inline void put_double(GString *out, sb_str key, double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    proto_begin_attribute(out, SPAN_ATTRIBUTE, key, 1 + sizeof bits);
    proto_fixed64(out, ANY_DOUBLE, bits);
}

static void put_usd(GString *out, const char *key, int64_t picousd)
{
    put_double(out, sb_str_of(key), (double)picousd / SB_PICO_PER_USD);
}

/* It lives until the next use of the writer's scratch. */
static sb_str join(struct span_writer *writer, sb_str first, const char *between, sb_str second)
{
    GString *text = g_string_truncate(writer->scratch, 0);

    sb_text_add(text, first.ptr, first.len);
    sb_text_puts(text, second.len > 0 ? between : "");
    sb_text_add(text, second.ptr, second.len);
    return sb_text_view(text);
}

static void put_ref(GString *out, const struct span_ref *ref)
{
    proto_bytes(out, SPAN_TRACE_ID, &ref->trace, sizeof ref->trace);
    proto_bytes(out, SPAN_ID, &ref->span, sizeof ref->span);
}

static void put_ids(GString *out, const struct span_ids *ids)
{
    put_ref(out, &ids->own);
    if (ids->parent)
        proto_bytes(out, SPAN_PARENT_ID, &ids->parent, sizeof ids->parent);
    if (!ids->link.span)
        return;
    proto_varint(out, SPAN_LINK,
                 proto_size(sizeof ids->link.trace) + proto_size(sizeof ids->link.span));
    put_ref(out, &ids->link);
}

static void put_times(GString *out, const sb_event *event, double duration_ms)
{
    double duration_ns = round(duration_ms * NS_PER_MS);
    int64_t start_ns = duration_ns < (double)event->ts_ns ? event->ts_ns - (int64_t)duration_ns : 0;

    proto_fixed64(out, SPAN_START, (uint64_t)start_ns);
    proto_fixed64(out, SPAN_END, (uint64_t)event->ts_ns);
}

static void put_operation(struct span_writer *writer, sb_str operation, sb_str subject, int kind)
{
    sb_str name = join(writer, operation, " ", sb_str_cut(subject, LONGEST_SUBJECT));

    proto_bytes(writer->out, SPAN_NAME, name.ptr, name.len);
    proto_varint(writer->out, SPAN_KIND, (uint64_t)kind);
    put_text(writer->out, "gen_ai.operation.name", operation);
}

static void put_error(GString *out, sb_str error)
{
    put_text(out, "error.type", words_error_type(error));
    proto_varint(out, SPAN_STATUS, proto_head_size(STATUS_ERROR));
    proto_varint(out, STATUS_CODE, STATUS_ERROR);
}

static void put_stop_reason(GString *out, sb_str reason)
{
    if (reason.len > 0 && !sb_str_equal(reason, sb_str_of("unknown")))
        put_list_of_one(out, "gen_ai.response.finish_reasons", reason);
    if (sb_str_equal(reason, sb_str_of("error")))
        put_error(out, (sb_str){0});
}

/* An unpriced cost is left out, since it is not 0. */
static void put_cost(GString *out, const char *key, int64_t picousd, int64_t source, sb_str note)
{
    if (source != SB_COST_UNPRICED)
        put_usd(out, key, picousd);
    put_text(out, "signalbus.cost_source", sb_str_of(sb_cost_source_name(source)));
    put_text(out, "signalbus.cost_note", note);
}

/* In the conventions, the input includes the cache. */
static void put_usage(struct span_writer *writer, const sb_usage *usage)
{
    GString *out = writer->out;

    put_int(out, "gen_ai.usage.input_tokens",
            usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens);
    put_int(out, "gen_ai.usage.output_tokens", usage->output_tokens);
    put_int(out, "gen_ai.usage.cache_read.input_tokens", usage->cache_read_tokens);
    if (usage->cache_write_tokens)
        put_int(out, "gen_ai.usage.cache_write.input_tokens", usage->cache_write_tokens);
    if (usage->reasoning_tokens)
        put_int(out, "gen_ai.usage.reasoning.output_tokens", usage->reasoning_tokens);
    if (usage->cache_write_1h_tokens)
        put_int(out, "signalbus.usage.cache_write_1h_tokens", usage->cache_write_1h_tokens);
    if (usage->web_searches)
        put_int(out, "signalbus.usage.web_searches", usage->web_searches);
    for (size_t i = 0; i < usage->unit_count; i++) {
        const sb_unit *unit = &usage->units[i];

        put_double(out, join(writer, sb_str_of("signalbus.usage"), ".", unit->name),
                   (double)unit->millionths / SB_UNIT_ONE);
    }
}

static void put_model(struct span_writer *writer, sb_str model, sb_str provider, sb_str agent_name)
{
    put_operation(writer, words_operation(model), model, KIND_CLIENT);
    put_text(writer->out, "gen_ai.provider.name", provider);
    put_text(writer->out, "gen_ai.request.model", model);
    put_text(writer->out, "gen_ai.agent.name", agent_name);
}

static void put_call(struct span_writer *writer, const sb_model_call_complete *call)
{
    GString *out = writer->out;

    put_times(out, &call->base, call->duration_ms);
    put_model(writer, call->model, words_provider(call->provider, call->priced_as),
              call->agent_name);
    put_text(out, "gen_ai.response.model", call->model);
    put_text(out, "gen_ai.response.id", call->response_id);
    put_stop_reason(out, call->stop_reason);
    if (call->usage)
        put_usage(writer, call->usage);
    put_cost(out, "gen_ai.usage.cost", call->cost_picousd, call->cost_source, call->cost_note);
}

static void put_failed_call(struct span_writer *writer, const sb_model_call_failed *call)
{
    put_times(writer->out, &call->base, call->duration_ms);
    put_model(writer, call->model, words_provider(call->provider, (sb_str){0}), call->agent_name);
    put_error(writer->out, call->error);
}

static void put_tool_call(struct span_writer *writer, const sb_tool_call_complete *call)
{
    put_times(writer->out, &call->base, call->duration_ms);
    put_operation(writer, sb_str_of("execute_tool"), call->tool_name, KIND_INTERNAL);
    put_text(writer->out, "gen_ai.tool.name", call->tool_name);
    put_text(writer->out, "gen_ai.tool.call.id", call->tool_use_id);
    if (!call->success)
        put_error(writer->out, call->error);
}

/* Its totals repeat its calls, so they stay out of gen_ai.usage, which backends add up. */
static void put_run(struct span_writer *writer, const sb_agent_run_complete *run)
{
    GString *out = writer->out;

    put_times(out, &run->base, run->duration_ms);
    put_operation(writer, sb_str_of("invoke_agent"), run->agent_name, KIND_INTERNAL);
    put_text(out, "gen_ai.agent.name", run->agent_name);
    put_stop_reason(out, run->stop_reason);
    put_int(out, "signalbus.run.turns", run->turns);
    put_cost(out, "signalbus.run.cost", run->total_cost_picousd, run->cost_source, run->cost_note);
}

static void put_run_and_labels(struct span_writer *writer, const sb_event *event)
{
    put_text(writer->out, "signalbus.run.id", ids_run_of(event));
    for (uint32_t i = 0; i < event->label_count; i++) {
        sb_str key = join(writer, sb_str_of("signalbus.labels"), ".", event->labels[i].name);

        proto_text_attribute(writer->out, SPAN_ATTRIBUTE, key, event->labels[i].value);
    }
}

/* It ends the span. Returns the length of its text. */
static size_t put_wire_form(struct span_writer *writer, const sb_event *event)
{
    sb_str text = writer->host->json(writer->host, event, SB_JSON_REDACT);

    if (event->id.len == 0) {
        struct json_writer json = {g_string_truncate(writer->scratch, 0)};

        json_begin_object(&json, NULL);
        json_put_members(&json, text);
        json_put_event_key(&json, "id", RELAY_ID_PREFIX, event->key);
        json_end_object(&json);
        text = sb_text_view(json.out);
    }
    put_text(writer->out, "signalbus.event", text);
    return text.len;
}

static sb_str error_of(const sb_event *event)
{
    if (event->kind == SB_KIND_MODEL_CALL_FAILED)
        return ((const sb_model_call_failed *)event)->error;
    if (event->kind == SB_KIND_TOOL_CALL_COMPLETE)
        return ((const sb_tool_call_complete *)event)->error;
    return (sb_str){0};
}

/* For a span that its `signalbus.event` would not give again: that is an amendment, or lacks the
 * type of the error. Returns the length that it adds. */
static size_t add_event_to_replay(struct span_writer *writer, const sb_event *event)
{
    size_t start = writer->out->len;
    struct json_writer json = {writer->out};

    json_begin_object(&json, NULL);
    json_put_members(&json, writer->host->json(writer->host, event, SB_JSON_REDACT));
    if (error_of(event).len > 0)
        json_put_text(&json, "error", words_error_type(error_of(event)));
    json_end_object(&json);
    return writer->out->len - start;
}

struct span_text span_write(struct span_writer *writer, const sb_event *event,
                            const sb_event *source, const struct span_ids *ids)
{
    put_ids(g_string_truncate(writer->out, 0), ids);
    if (event->kind == SB_KIND_MODEL_CALL_COMPLETE)
        put_call(writer, (const sb_model_call_complete *)event);
    else if (event->kind == SB_KIND_MODEL_CALL_FAILED)
        put_failed_call(writer, (const sb_model_call_failed *)event);
    else if (event->kind == SB_KIND_TOOL_CALL_COMPLETE)
        put_tool_call(writer, (const sb_tool_call_complete *)event);
    else
        put_run(writer, (const sb_agent_run_complete *)event);
    put_run_and_labels(writer, event);
    size_t event_len = put_wire_form(writer, source);
    size_t span_len = writer->out->len;

    if (source != event || error_of(event).len > 0)
        event_len = add_event_to_replay(writer, event);
    return (struct span_text){sb_text_view(writer->out), span_len, event_len};
}

static int64_t cost_of_call(const sb_event *form)
{
    return form ? ((const sb_model_call_complete *)form)->cost_picousd : 0;
}

struct span_text span_write_correction(struct span_writer *writer, const sb_amendment *amendment,
                                       bool was_sent)
{
    static const char name[] = "amendment";
    const sb_event *form = amended_event(amendment);
    struct span_ids ids = ids_of_correction(amendment);
    GString *out = g_string_truncate(writer->out, 0);

    put_ids(out, &ids);
    put_times(out, form, 0);
    proto_bytes(out, SPAN_NAME, name, strlen(name));
    proto_varint(out, SPAN_KIND, KIND_INTERNAL);
    put_int(out, "signalbus.revision", amendment->revision);
    if (was_sent && form->kind == SB_KIND_MODEL_CALL_COMPLETE)
        put_usd(out, "signalbus.cost_change",
                cost_of_call(amendment->now) - cost_of_call(amendment->was));
    put_run_and_labels(writer, form);
    size_t event_len = put_wire_form(writer, &amendment->base);
    return (struct span_text){sb_text_view(out), out->len, event_len};
}
