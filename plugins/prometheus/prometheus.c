/* Counts cost, tokens, calls, failures and latency for the daemon's /metrics. */
#include "common/amendment.h"
#include "common/sum_state.h"
#include "exposition.h"

#include <signalbus/plugin.h>

enum {
    MOST_MAX_VALUES = 10000,
};

static const sb_option options[] = {
    {.name = "max_values",
     .type = SB_OPT_INT,
     .fallback = "100",
     .help = "The most models, agents or tools that get a label value; the rest are \"other\"."},
    {0},
};

struct metrics {
    struct table tables[TABLES];
    struct sum_table *saved[TABLES + 1]; /* Their rows, and NULL. */
    GString *text;
};

/* OpenTelemetry may name a call's agent only after the call. */
static sb_str agent_of(const sb_event *event, sb_str agent_name)
{
    return agent_name.len ? agent_name : event->service;
}

static void count_call(struct table *models, const sb_model_call_complete *call, int sign)
{
    struct entry entry =
        table_entry(models, call->model, agent_of(&call->base, call->agent_name), sign);

    entry_add(&entry, MODEL_COST, call->cost_picousd);
    entry_add(&entry, MODEL_CALLS, 1);
    if (call->cost_source == SB_COST_UNPRICED)
        entry_add(&entry, MODEL_UNPRICED, 1);
    if (call->cost_source == SB_COST_GUESSED)
        entry_add(&entry, MODEL_GUESSED, 1);
    if (call->usage) {
        entry_add(&entry, MODEL_INPUT, call->usage->input_tokens);
        entry_add(&entry, MODEL_CACHE_READ, call->usage->cache_read_tokens);
        entry_add(&entry, MODEL_CACHE_WRITE, call->usage->cache_write_tokens);
        entry_add(&entry, MODEL_OUTPUT, call->usage->output_tokens);
    } else {
        entry_add(&entry, MODEL_UNSPECIFIED, call->total_tokens);
    }
    histogram_observe(&entry, MODEL_DURATION, call->duration_ms);
}

static void count_failure(struct table *models, const sb_model_call_failed *call, int sign)
{
    struct entry entry =
        table_entry(models, call->model, agent_of(&call->base, call->agent_name), sign);

    entry_add(&entry, MODEL_FAILURES, 1);
}

static void count_tool(struct table *tools, const sb_tool_call_complete *call, int sign)
{
    struct entry entry = table_entry(tools, call->tool_name, (sb_str){0}, sign);

    entry_add(&entry, TOOL_CALLS, 1);
    if (!call->success)
        entry_add(&entry, TOOL_FAILURES, 1);
    histogram_observe(&entry, TOOL_DURATION, call->duration_ms);
}

static void count_run(struct table *runs, const sb_agent_run_complete *run, int sign)
{
    struct entry entry =
        table_entry(runs, agent_of(&run->base, run->agent_name), run->stop_reason, sign);

    entry_add(&entry, RUN_COUNT, 1);
}

static void count(struct table tables[TABLES], const sb_event *event, int sign)
{
    if (event->kind == SB_KIND_MODEL_CALL_COMPLETE)
        count_call(&tables[MODELS], (const void *)event, sign);
    else if (event->kind == SB_KIND_MODEL_CALL_FAILED)
        count_failure(&tables[MODELS], (const void *)event, sign);
    else if (event->kind == SB_KIND_TOOL_CALL_COMPLETE)
        count_tool(&tables[TOOLS], (const void *)event, sign);
    else if (event->kind == SB_KIND_AGENT_RUN_COMPLETE)
        count_run(&tables[RUNS], (const void *)event, sign);
}

static sb_status count_event(const sb_host *host, const sb_event *event, void *tables)
{
    count(tables, event, 1);
    return SB_OK;
}

static sb_status count_amendment(const sb_host *host, const sb_event *event, void *tables)
{
    const sb_amendment *amendment = (const void *)event;

    if (amendment->was)
        count(tables, amendment->was, -1);
    if (amendment->now)
        count(tables, amendment->now, 1);
    return SB_OK;
}

static sb_status answer(const sb_host *host, void *user)
{
    struct metrics *metrics = user;
    GString *text = g_string_truncate(metrics->text, 0);

    exposition_write(text, metrics->tables, host->instance);
    host->respond(host, 200, "text/plain; version=0.0.4; charset=utf-8", text->str, text->len);
    return SB_OK;
}

static sb_status flush(const sb_host *host, void *user)
{
    const struct metrics *metrics = user;

    sum_state_save((struct sum_state){STATE_VERSION, metrics->saved}, host);
    return SB_OK;
}

static bool load_version_1(struct metrics *metrics, sb_str saved)
{
    bool ok = saved.ptr[0] == 1;

    saved = (sb_str){saved.ptr + 1, saved.len - 1};
    for (int i = 0; ok && i < TABLES; i++)
        ok = table_load_version_1(&metrics->tables[i], &saved);
    return ok;
}

static bool load(struct metrics *metrics, sb_str saved)
{
    for (int i = 0; i < TABLES; i++)
        metrics->saved[i] = metrics->tables[i].rows;
    if (!sum_state_load((struct sum_state){STATE_VERSION, metrics->saved}, saved) &&
        !load_version_1(metrics, saved))
        return false;
    for (int i = 0; i < TABLES; i++)
        table_note_loaded(&metrics->tables[i]);
    return true;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct metrics *metrics = user;

    for (int i = 0; i < TABLES; i++)
        table_clear(&metrics->tables[i]);
    g_string_free(metrics->text, true);
    g_free(metrics);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    int64_t most_values = host->option(host, "max_values").integer;

    if (most_values < 1 || most_values > MOST_MAX_VALUES)
        return host->fail(host, SB_FAIL, "max_values: expected 1 to %d", MOST_MAX_VALUES);
    return SB_OK;
}

static sb_status start(const sb_host *host, struct metrics *metrics)
{
    struct table *tables = metrics->tables;

    if (!load(metrics, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved totals are from a later release");
    if (on_ended_events(host, count_event, tables) != SB_OK ||
        host->on(host, SB_AMENDMENT, count_amendment, tables) != SB_OK)
        return SB_FAIL;
    return host->serve(host, "/metrics", answer, metrics);
}

static sb_status init(const sb_host *host, void **user)
{
    struct metrics *metrics = *user = g_new0(struct metrics, 1);
    size_t most_values = (size_t)host->option(host, "max_values").integer;

    table_init(&metrics->tables[MODELS], 2, MODEL_COLUMNS, most_values);
    table_init(&metrics->tables[TOOLS], 1, TOOL_COLUMNS, most_values);
    table_init(&metrics->tables[RUNS], 2, RUN_COLUMNS, most_values);
    metrics->text = g_string_new(NULL);
    sb_status status = start(host, metrics);
    if (status != SB_OK)
        fini(host, metrics, false);
    return status;
}

SB_PLUGIN(.name = "prometheus", .help = "Adds cost, tokens, failures and latency to /metrics.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini);
