#include "ledger/entry.h"

#include "common/json_writer.h"
#include "ledger/call.h"
#include "ledger/details.h"
#include "ledger/schema.h"

#define LONGEST_DURATION_US 1e14

enum {
    TEXT_CHUNK = 64 << 10
};

void entry_batch_init(struct entry_batch *batch)
{
    *batch = (struct entry_batch){g_array_new(false, true, sizeof(struct ledger_entry)),
                                  g_string_chunk_new(TEXT_CHUNK), 0, g_string_new(NULL),
                                  g_string_new(NULL)};
}

void entry_batch_empty(struct entry_batch *batch)
{
    g_array_set_size(batch->entries, 0);
    g_string_chunk_clear(batch->text);
    batch->text_len = 0;
}

void entry_batch_clear(struct entry_batch *batch)
{
    g_array_unref(batch->entries);
    g_string_chunk_free(batch->text);
    g_string_free(batch->labels, true);
    g_string_free(batch->details, true);
}

/* 0 stands for a duration that was not given. */
static int64_t microseconds(double ms)
{
    return ms > 0 ? (int64_t)CLAMP(ms * 1000 + 0.5, 1, LONGEST_DURATION_US) : 0;
}

static void fill_usage(struct ledger_entry *entry, const sb_event *event, const sb_usage *usage)
{
    if (!usage)
        return;
    entry->numbers[NUMBER_FLAGS] =
        event->flags & SB_EVENT_USAGE_UNSURE ? ENTRY_USAGE_UNSURE : ENTRY_USAGE_SURE;
    entry->numbers[NUMBER_INPUT] = usage->input_tokens;
    entry->numbers[NUMBER_CACHE_READ] = usage->cache_read_tokens;
    entry->numbers[NUMBER_CACHE_WRITE] = usage->cache_write_tokens;
    entry->numbers[NUMBER_OUTPUT] = usage->output_tokens;
    entry->numbers[NUMBER_REASONING] = usage->reasoning_tokens;
    entry->numbers[NUMBER_CACHE_WRITE_1H] = usage->cache_write_1h_tokens;
    entry->numbers[NUMBER_WEB_SEARCHES] = usage->web_searches;
}

static void fill_agent(struct ledger_entry *entry, sb_str id, sb_str class, sb_str name)
{
    entry->texts[TEXT_AGENT_ID] = id;
    entry->texts[NAME_AGENT_CLASS] = class;
    entry->texts[NAME_AGENT] = name;
}

static void fill_model(struct ledger_entry *entry, sb_str model, sb_str provider,
                       sb_str service_tier)
{
    entry->texts[NAME_SUBJECT] = model;
    entry->texts[NAME_PROVIDER] = provider;
    entry->texts[NAME_SERVICE_TIER] = service_tier;
}

static void fill_call(struct ledger_entry *entry, const sb_model_call_complete *call,
                      GString *details)
{
    entry->numbers[NUMBER_KIND] = ENTRY_CALL;
    entry->numbers[NUMBER_DURATION] = microseconds(call->duration_ms);
    entry->numbers[NUMBER_COST] = call->cost_picousd;
    entry->numbers[NUMBER_COST_SOURCE] = call->cost_source;
    entry->numbers[NUMBER_REPORTED_COST] = call->reported_cost_picousd;
    entry->numbers[NUMBER_TOTAL_TOKENS] = call->total_tokens;
    entry->numbers[NUMBER_TURNS] = call->turns;
    entry->texts[NAME_STOP_REASON] = call->stop_reason;
    entry->texts[NAME_PRICED_AS] = call->priced_as;
    entry->cost_note = call_note(call);
    entry->parent_run = call->parent_agent_id;
    entry->session_call = session_call_of(call);
    fill_usage(entry, &call->base, call->usage);
    if (call->usage)
        entry->texts[TEXT_DETAILS] = details_write(details, call->usage);
    if (call->cost_is_estimate)
        entry->numbers[NUMBER_FLAGS] |= ENTRY_ESTIMATE;
    if (call->parent_agent_id.len)
        entry->numbers[NUMBER_FLAGS] |= ENTRY_HAS_PARENT;
    fill_agent(entry, call->agent_id, call->agent_class, call->agent_name);
    fill_model(entry, call->model, call->provider, call->service_tier);
}

static void fill_failed_call(struct ledger_entry *entry, const sb_model_call_failed *call)
{
    entry->numbers[NUMBER_KIND] = ENTRY_FAILED_CALL;
    entry->numbers[NUMBER_DURATION] = microseconds(call->duration_ms);
    entry->numbers[NUMBER_PROBLEM] = 1;
    fill_agent(entry, call->agent_id, call->agent_class, call->agent_name);
    fill_model(entry, call->model, call->provider, call->service_tier);
}

static void fill_tool(struct ledger_entry *entry, const sb_tool_call_complete *tool)
{
    entry->numbers[NUMBER_KIND] = ENTRY_TOOL;
    entry->numbers[NUMBER_DURATION] = microseconds(tool->duration_ms);
    entry->numbers[NUMBER_PROBLEM] = !tool->success;
    entry->texts[NAME_SUBJECT] = tool->tool_name;
    entry->texts[TEXT_TOOL_USE_ID] = tool->tool_use_id;
    entry->texts[TEXT_AGENT_ID] = tool->agent_id;
}

static void fill_run(struct ledger_entry *entry, const sb_agent_run_complete *run)
{
    entry->numbers[NUMBER_KIND] = ENTRY_RUN;
    entry->numbers[NUMBER_DURATION] = microseconds(run->duration_ms);
    entry->numbers[NUMBER_COST] = run->total_cost_picousd;
    entry->numbers[NUMBER_COST_SOURCE] = run->cost_source;
    entry->numbers[NUMBER_REPORTED_COST] = run->reported_cost_picousd;
    entry->numbers[NUMBER_TURNS] = run->turns;
    entry->texts[NAME_STOP_REASON] = run->stop_reason;
    entry->parent_run = run->parent_agent_id;
    fill_usage(entry, &run->base, run->total_usage);
    fill_agent(entry, run->agent_id, run->agent_class, run->agent_name);
}

/* Empty if there are none. */
static sb_str labels_as_json(GString *out, const sb_event *event)
{
    struct json_writer json = {out};

    if (event->label_count == 0)
        return (sb_str){0};
    g_string_truncate(out, 0);
    json_begin_object(&json, NULL);
    for (uint32_t i = 0; i < event->label_count; i++) {
        json_put_key(&json, event->labels[i].name);
        json_put_text(&json, NULL, event->labels[i].value);
    }
    json_end_object(&json);
    return sb_text_view(out);
}

static void fill_common(struct ledger_entry *entry, const sb_event *event)
{
    entry->numbers[NUMBER_TS] = event->ts_ns;
    entry->numbers[NUMBER_KEY_LOW] = (int64_t)event->key.low;
    entry->numbers[NUMBER_KEY_HIGH] = (int64_t)event->key.high;
    entry->texts[NAME_SERVICE] = event->service;
    entry->texts[TEXT_EVENT_ID] = event->id;
    entry->texts[TEXT_TRACE_ID] = event->trace_id;
    entry->texts[TEXT_SPAN_ID] = event->span_id;
    entry->texts[TEXT_PARENT_SPAN_ID] = event->parent_span_id;
    entry->time_may_differ = event->id.len > 0 || !(event->flags & SB_EVENT_TS_GIVEN);
}

/* Makes `text` point to the batch's own copy. */
static void keep_text(struct entry_batch *batch, sb_str *text)
{
    text->ptr =
        text->len ? g_string_chunk_insert_len(batch->text, text->ptr, (gssize)text->len) : NULL;
    batch->text_len += text->len;
}

struct ledger_entry *entry_batch_add(struct entry_batch *batch, const sb_event *event)
{
    GArray *entries = g_array_set_size(batch->entries, batch->entries->len + 1);
    struct ledger_entry *entry = &g_array_index(entries, struct ledger_entry, entries->len - 1);

    if (event->kind == SB_KIND_MODEL_CALL_COMPLETE)
        fill_call(entry, (const void *)event, batch->details);
    else if (event->kind == SB_KIND_MODEL_CALL_FAILED)
        fill_failed_call(entry, (const void *)event);
    else if (event->kind == SB_KIND_TOOL_CALL_COMPLETE)
        fill_tool(entry, (const void *)event);
    else
        fill_run(entry, (const void *)event);
    fill_common(entry, event);
    entry->texts[NAME_LABELS] = labels_as_json(batch->labels, event);

    for (int text = 0; text < TEXTS; text++)
        keep_text(batch, &entry->texts[text]);
    keep_text(batch, &entry->cost_note);
    keep_text(batch, &entry->parent_run);
    return entry;
}

void entry_mark_repriced(struct ledger_entry *entry)
{
    entry->numbers[NUMBER_FLAGS] |= ENTRY_REPRICED;
}

void entry_mark_amended(struct ledger_entry *entry, const sb_amendment *amendment)
{
    entry->is_amendment = true;
    entry->time_may_differ = true;
    entry->numbers[NUMBER_FLAGS] |= CLAMP(amendment->revision, 0, INT32_MAX)
                                    << ENTRY_REVISION_SHIFT;
    if (!amendment->now)
        entry->numbers[NUMBER_KIND] = ENTRY_WITHDRAWN;
}

/* The value of a column that holds a number or the id of a name. */
static int64_t number_for(struct name_cache *names, const struct ledger_entry *entry, int column)
{
    int64_t ts_ns = entry->numbers[NUMBER_TS];

    if (column >= NUMBERS)
        return names_id(names, entry->texts[column - NUMBERS], ts_ns);
    if (column == NUMBER_PROBLEM && entry->cost_note.len)
        return names_id(names, entry->cost_note, ts_ns);
    if (column == NUMBER_PARENT_RUN && entry->parent_run.len)
        return names_id(names, entry->parent_run, ts_ns);
    return entry->numbers[column];
}

/* Most columns repeat from one entry to the next, and a bound value stays. */
static bool must_bind(struct inserter *inserter, int column, int64_t value, bool is_first)
{
    bool differs = is_first || inserter->bound[column] != value;

    inserter->bound[column] = value;
    return differs;
}

bool entry_insert(struct inserter *inserter, const struct ledger_entry *entry)
{
    static const char insert[] = "INSERT OR IGNORE INTO entry VALUES (?,?,?,?,?,?,?,?,?,?,?,?,"
                                 "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
    bool is_first = !inserter->statement;

    if (is_first)
        inserter->statement = db_query(inserter->db, insert);
    for (int column = 0; column < NUMBERS + NAMES; column++) {
        int64_t value = number_for(inserter->names, entry, column);

        if (must_bind(inserter, column, value, is_first))
            sqlite3_bind_int64(inserter->statement, column + 1, value);
    }
    for (int text = NAMES; text < TEXTS; text++) {
        if (must_bind(inserter, NUMBERS + text, (intptr_t)entry->texts[text].ptr, is_first))
            db_bind_text(inserter->statement, NUMBERS + text + 1, entry->texts[text]);
    }
    return db_change(inserter->db, inserter->statement) > 0;
}
