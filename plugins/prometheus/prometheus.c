/* Counts cost, tokens, calls, failures and latency for the daemon's /metrics. */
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
    GString *text;
};

/* OpenTelemetry may name a call's agent only after the call. */
static sb_str agent_of(const sb_event *event, sb_str agent_name)
{
    return agent_name.len ? agent_name : event->service;
}

static sb_status count_call(const sb_host *host, const sb_event *event, void *models)
{
    const sb_model_call_complete *call = (const void *)event;
    sb_total *sums = table_sums(models, call->model, agent_of(event, call->agent_name));

    sums[MODEL_COST] += (uint64_t)call->cost_picousd;
    sums[MODEL_CALLS]++;
    if (call->cost_source == SB_COST_UNPRICED)
        sums[MODEL_UNPRICED]++;
    if (call->cost_source == SB_COST_GUESSED)
        sums[MODEL_GUESSED]++;
    if (call->usage) {
        sums[MODEL_INPUT] += (uint64_t)call->usage->input_tokens;
        sums[MODEL_CACHE_READ] += (uint64_t)call->usage->cache_read_tokens;
        sums[MODEL_CACHE_WRITE] += (uint64_t)call->usage->cache_write_tokens;
        sums[MODEL_OUTPUT] += (uint64_t)call->usage->output_tokens;
    } else {
        sums[MODEL_UNSPECIFIED] += (uint64_t)call->total_tokens;
    }
    histogram_observe(sums + MODEL_DURATION, call->duration_ms);
    return SB_OK;
}

static sb_status count_failure(const sb_host *host, const sb_event *event, void *models)
{
    const sb_model_call_failed *call = (const void *)event;

    table_sums(models, call->model, agent_of(event, call->agent_name))[MODEL_FAILURES]++;
    return SB_OK;
}

static sb_status count_tool(const sb_host *host, const sb_event *event, void *tools)
{
    const sb_tool_call_complete *call = (const void *)event;
    sb_total *sums = table_sums(tools, call->tool_name, (sb_str){0});

    sums[TOOL_CALLS]++;
    if (!call->success)
        sums[TOOL_FAILURES]++;
    histogram_observe(sums + TOOL_DURATION, call->duration_ms);
    return SB_OK;
}

static sb_status count_run(const sb_host *host, const sb_event *event, void *runs)
{
    const sb_agent_run_complete *run = (const void *)event;

    table_sums(runs, agent_of(event, run->agent_name), run->stop_reason)[RUN_COUNT]++;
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
    struct metrics *metrics = user;
    GString *state = g_string_append_c(g_string_truncate(metrics->text, 0), STATE_VERSION);

    for (int i = 0; i < TABLES; i++)
        table_save(&metrics->tables[i], state);
    host->save_state(host, state->str, state->len);
    return SB_OK;
}

static bool load(struct metrics *metrics, sb_str saved)
{
    if (saved.len == 0)
        return true;
    bool ok = saved.ptr[0] == STATE_VERSION;

    saved = (sb_str){saved.ptr + 1, saved.len - 1};
    for (int i = 0; ok && i < TABLES; i++)
        ok = table_load(&metrics->tables[i], &saved);
    return ok;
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
    if (host->on(host, SB_MODEL_CALL_COMPLETE, count_call, &tables[MODELS]) != SB_OK ||
        host->on(host, SB_MODEL_CALL_FAILED, count_failure, &tables[MODELS]) != SB_OK ||
        host->on(host, SB_TOOL_CALL_COMPLETE, count_tool, &tables[TOOLS]) != SB_OK ||
        host->on(host, SB_AGENT_RUN_COMPLETE, count_run, &tables[RUNS]) != SB_OK)
        return SB_FAIL;
    return host->serve(host, "/metrics", answer, metrics);
}

static sb_status init(const sb_host *host, void **user)
{
    struct metrics *metrics = *user = g_new(struct metrics, 1);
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
