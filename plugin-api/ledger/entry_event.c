#include "ledger/entry_event.h"

#include "common/json_writer.h"

struct entry_event {
    struct name_cache *names;
    struct grouping reads;
    struct call_reader *calls;
    sb_label labels[MOST_DIMENSIONS];
    GString *extra;
    union {
        sb_event base;
        sb_model_call_complete call;
        sb_model_call_failed failed;
        sb_tool_call_complete tool;
        sb_agent_run_complete run;
    };
};

static const struct {
    uint32_t size;
    uint32_t kind;
    const char *type;
} types[] = {
    [ENTRY_CALL] = {sizeof(sb_model_call_complete), SB_KIND_MODEL_CALL_COMPLETE,
                    SB_MODEL_CALL_COMPLETE},
    [ENTRY_FAILED_CALL] = {sizeof(sb_model_call_failed), SB_KIND_MODEL_CALL_FAILED,
                           SB_MODEL_CALL_FAILED},
    [ENTRY_TOOL] = {sizeof(sb_tool_call_complete), SB_KIND_TOOL_CALL_COMPLETE,
                    SB_TOOL_CALL_COMPLETE},
    [ENTRY_RUN] = {sizeof(sb_agent_run_complete), SB_KIND_AGENT_RUN_COMPLETE,
                   SB_AGENT_RUN_COMPLETE},
};

struct entry_event *entry_event_new(struct name_cache *names, const struct grouping *reads)
{
    struct entry_event event = {names, *reads, call_reader_new(names), .extra = g_string_new(NULL)};

    return g_memdup2(&event, sizeof event);
}

void entry_event_free(struct entry_event *event)
{
    call_reader_free(event->calls);
    g_string_free(event->extra, true);
    g_free(event);
}

/* For text that an event always has. */
static sb_str or_empty(sb_str text)
{
    return text.ptr ? text : sb_str_of("");
}

static void set_labels(struct entry_event *event, const struct labels *labels, int64_t reduced)
{
    event->base.labels = event->labels;
    for (size_t place = 0; place < event->reads.count; place++) {
        const struct by *by = &event->reads.by[place];

        if (by->dimension == BY_LABEL)
            event->labels[event->base.label_count++] = (sb_label){
                sb_str_of(by->name + strlen(LABEL_PREFIX)), labels_value(labels, reduced, place)};
    }
}

/* A tool's event has no field for its agent, but a filter also finds one among the others. */
static sb_str agent_as_extra(struct entry_event *event, sb_str agent)
{
    struct json_writer json = {g_string_truncate(event->extra, 0)};

    json_begin_object(&json, NULL);
    json_put_text(&json, "agent_name", agent);
    json_end_object(&json);
    return sb_text_view(event->extra);
}

const sb_event *entry_event_of_key(struct entry_event *event, enum entry_kind kind,
                                   const struct cell_key *key, const struct labels *labels)
{
    struct name_cache *names = event->names;
    sb_str model = or_empty(names_text(names, key->model));
    sb_str agent = or_empty(names_text(names, key->agent));
    sb_str provider = names_text(names, key->provider);
    sb_event base = {types[kind].size, types[kind].kind, sb_str_of(types[kind].type),
                     .service = names_text(names, key->service)};

    if (kind == ENTRY_CALL) {
        event->call = (sb_model_call_complete){base,
                                               model,
                                               .agent_name = agent,
                                               provider,
                                               .cost_source = key->source,
                                               .cost_note = names_text(names, key->note)};
    } else if (kind == ENTRY_FAILED_CALL) {
        event->failed = (sb_model_call_failed){base, model, .agent_name = agent, provider};
    } else if (kind == ENTRY_TOOL) {
        if (grouping_has(&event->reads, BY_AGENT))
            base.extra = agent_as_extra(event, agent);
        event->tool = (sb_tool_call_complete){base, or_empty(names_text(names, key->tool))};
    } else {
        event->run = (sb_agent_run_complete){base, .agent_name = agent, .cost_source = key->source};
    }
    set_labels(event, labels, key->labels);
    return &event->base;
}

/* Unlike db_bytes(), it ends with a NUL. */
static sb_str text_at(const struct scanned *entry, enum entry_column column)
{
    const char *text = (const char *)sqlite3_column_text(entry->row, column);

    return (sb_str){text, (size_t)sqlite3_column_bytes(entry->row, column)};
}

static sb_str name_at(const struct entry_event *event, const struct scanned *entry,
                      enum entry_column column)
{
    return names_text(event->names, sqlite3_column_int64(entry->row, column));
}

const sb_event *entry_event_add_scanned(struct entry_event *event, const struct scanned *entry)
{
    sb_str run = text_at(entry, COLUMN_AGENT_ID);
    double duration_ms = (double)entry->duration_us / 1000;

    event->base.ts_ns = entry->ts_ns;
    if (entry->kind == ENTRY_CALL) {
        event->call.agent_id = run;
        event->call.duration_ms = duration_ms;
        event->call.cost_picousd = (int64_t)entry->sums[SUM_COST];
    } else if (entry->kind == ENTRY_FAILED_CALL) {
        event->failed.agent_id = run;
        event->failed.duration_ms = duration_ms;
    } else if (entry->kind == ENTRY_TOOL) {
        event->tool.agent_id = run;
        event->tool.duration_ms = duration_ms;
        event->tool.success = !entry->sums[SUM_TOOL_FAILURES];
    } else {
        event->run.agent_id = or_empty(run);
        event->run.duration_ms = duration_ms;
        event->run.total_cost_picousd = (int64_t)entry->sums[SUM_STATED_COST];
    }
    return &event->base;
}

static void complete_call(struct entry_event *event, const struct scanned *entry)
{
    const sb_model_call_complete *stored = call_read(event->calls, entry->row);
    sb_model_call_complete *call = &event->call;

    call->agent_class = name_at(event, entry, COLUMN_AGENT_CLASS);
    call->service_tier = stored->service_tier;
    call->usage = stored->usage;
    call->stop_reason = or_empty(name_at(event, entry, COLUMN_STOP_REASON));
    call->total_tokens = stored->total_tokens;
    call->turns = sqlite3_column_int64(entry->row, COLUMN_TURNS);
    call->reported_cost_picousd = stored->reported_cost_picousd;
    call->priced_as = stored->priced_as;
    call->cost_is_estimate = stored->cost_is_estimate;
}

static void complete_failed_call(struct entry_event *event, const struct scanned *entry)
{
    event->failed.agent_class = name_at(event, entry, COLUMN_AGENT_CLASS);
    event->failed.service_tier = name_at(event, entry, COLUMN_SERVICE_TIER);
}

static void complete_tool(struct entry_event *event, const struct scanned *entry)
{
    event->tool.tool_use_id = or_empty(text_at(entry, COLUMN_TOOL_USE_ID));
}

static void complete_run(struct entry_event *event, const struct scanned *entry)
{
    sb_agent_run_complete *run = &event->run;

    run->agent_class = name_at(event, entry, COLUMN_AGENT_CLASS);
    run->turns = sqlite3_column_int64(entry->row, COLUMN_TURNS);
    run->stop_reason = or_empty(name_at(event, entry, COLUMN_STOP_REASON));
    run->reported_cost_picousd = sqlite3_column_int64(entry->row, COLUMN_REPORTED_COST);
}

void entry_event_complete(struct entry_event *event, const struct scanned *entry)
{
    event->base.id = text_at(entry, COLUMN_EVENT_ID);
    event->base.trace_id = text_at(entry, COLUMN_TRACE_ID);
    event->base.span_id = text_at(entry, COLUMN_SPAN_ID);
    event->base.parent_span_id = text_at(entry, COLUMN_PARENT_SPAN_ID);
    if (entry->kind == ENTRY_CALL)
        complete_call(event, entry);
    else if (entry->kind == ENTRY_FAILED_CALL)
        complete_failed_call(event, entry);
    else if (entry->kind == ENTRY_TOOL)
        complete_tool(event, entry);
    else
        complete_run(event, entry);
}
