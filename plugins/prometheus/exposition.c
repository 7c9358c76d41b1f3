#include "exposition.h"

#define PREFIX "signalbus_"

enum {
    MICRO = 1000000,
};

enum shape {
    COUNT,
    DOLLARS,
    GRAND_TOTAL, /* Dollars of all rows together. */
    TOKENS,
    HISTOGRAM,
};

enum reading {
    RISING, /* The counter. */
    NET,    /* A gauge of the exact sum. */
};

struct family {
    const char *name;
    enum table_name table;
    int column;
    enum shape shape;
    enum reading reading;
    const char *help;
};

// clang-format off
static const struct family families[] = {
    {"spend_usd_total", MODELS, MODEL_COST, GRAND_TOTAL, RISING, "The cost of all model calls, in US dollars."},
    {"cost_usd_total", MODELS, MODEL_COST, DOLLARS, RISING, "The cost of model calls, in US dollars."},
    {"model_calls_total", MODELS, MODEL_CALLS, COUNT, RISING, "Model calls that completed."},
    {"model_calls_unpriced_total", MODELS, MODEL_UNPRICED, COUNT, RISING, "Completed calls with no known cost."},
    {"model_calls_guessed_total", MODELS, MODEL_GUESSED, COUNT, RISING, "Completed calls whose cost is a guess."},
    {"model_failures_total", MODELS, MODEL_FAILURES, COUNT, RISING, "Model calls that ended in an error."},
    {"tokens_total", MODELS, MODEL_INPUT, TOKENS, RISING, "Tokens, in kinds that do not overlap."},
    {"model_call_duration_seconds", MODELS, MODEL_DURATION, HISTOGRAM, RISING, "How long completed model calls took."},
    {"tool_calls_total", TOOLS, TOOL_CALLS, COUNT, RISING, "Tool calls that ended, well or not."},
    {"tool_failures_total", TOOLS, TOOL_FAILURES, COUNT, RISING, "Tool calls that failed."},
    {"tool_call_duration_seconds", TOOLS, TOOL_DURATION, HISTOGRAM, RISING, "How long tool calls took."},
    {"runs_total", RUNS, RUN_COUNT, COUNT, RISING, "Agent runs that ended."},
    {"net_spend_usd", MODELS, MODEL_COST, GRAND_TOTAL, NET, "The cost of all model calls as amended, in US dollars."},
    {"net_cost_usd", MODELS, MODEL_COST, DOLLARS, NET, "The cost of model calls as amended, in US dollars."},
    {"net_model_calls", MODELS, MODEL_CALLS, COUNT, NET, "Completed calls, as amended."},
    {"net_model_calls_unpriced", MODELS, MODEL_UNPRICED, COUNT, NET, "Completed calls that still have no known cost."},
    {"net_model_calls_guessed", MODELS, MODEL_GUESSED, COUNT, NET, "Completed calls whose cost is still a guess."},
    {"net_tokens", MODELS, MODEL_INPUT, TOKENS, NET, "Tokens as amended, in kinds that do not overlap."},
};

static const char *const label_names[TABLES][TABLE_LABELS] = {
    [MODELS] = {"model", "agent"}, [TOOLS] = {"tool"}, [RUNS] = {"agent", "stop_reason"},
};

static const char *const token_kinds[] = {"input", "cache_read", "cache_write", "output", "unspecified"};

static const struct {
    double ms;
    const char *seconds;
} bounds[BUCKETS] = {
    {10, "0.01"}, {50, "0.05"}, {100, "0.1"}, {250, "0.25"}, {500, "0.5"}, {1000, "1"}, {2500, "2.5"},
    {5000, "5"}, {10000, "10"}, {30000, "30"}, {60000, "60"}, {120000, "120"}, {300000, "300"},
    {DBL_MAX, "+Inf"},
};
// clang-format on

/* The columns are a count for each bucket alone, and then the sum in microseconds. */
void histogram_observe(const struct entry *entry, size_t first_column, double ms)
{
    const double longest_ms = 1e15;
    size_t bucket = 0;

    if (!(ms > 0))
        return;
    ms = MIN(ms, longest_ms);
    while (ms > bounds[bucket].ms)
        bucket++;
    entry_add(entry, first_column + bucket, 1);
    entry_add(entry, first_column + BUCKETS, (int64_t)(ms * 1000 + 0.5)); // NOLINT: never negative
}

struct series {
    GString *out;
    const struct family *family;
    const char *instance;
    const struct row *row; /* NULL for a grand total. */
};

static void write_label(GString *out, const char *name, const char *value)
{
    sb_text_puts(out, ",");
    sb_text_puts(out, name);
    sb_text_puts(out, "=\"");
    sb_text_puts(out, value);
    sb_text_puts(out, "\"");
}

/* All of a line up to its number. `label` is one more than the row's, or NULL. */
static void write_head(const struct series *series, const char *suffix, const char *label,
                       const char *value)
{
    GString *out = series->out;

    g_string_append_printf(out, PREFIX "%s%s{plugin=\"%s\"", series->family->name, suffix,
                           series->instance);
    for (int i = 0; series->row && i < TABLE_LABELS && series->row->values[i]; i++)
        write_label(out, label_names[series->family->table][i], series->row->values[i]);
    if (label)
        write_label(out, label, value);
    sb_text_puts(out, "} ");
}

/* Returns the rest of the number. */
static sb_total write_sign(GString *out, signed_total number)
{
    sb_text_puts(out, number < 0 ? "-" : "");
    return (sb_total)ABS(number);
}

static void write_count(const struct series *series, const char *suffix, const char *label,
                        const char *value, signed_total count)
{
    write_head(series, suffix, label, value);
    sb_text_uint(series->out, write_sign(series->out, count));
    sb_text_puts(series->out, "\n");
}

/* `pico` is in 10^-12 of the family's unit. */
static void write_decimal(const struct series *series, const char *suffix, signed_total pico)
{
    write_head(series, suffix, NULL, NULL);
    sb_text_usd(series->out, write_sign(series->out, pico), 1);
    sb_text_puts(series->out, "\n");
}

static void write_histogram(const struct series *series, const signed_total *columns)
{
    signed_total count = 0;

    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        count += columns[bucket];
        write_count(series, "_bucket", "le", bounds[bucket].seconds, count);
    }
    write_decimal(series, "_sum", columns[BUCKETS] * MICRO);
    write_count(series, "_count", NULL, NULL, count);
}

/* `offset` counts from the family's first column. */
static signed_total value_of(const struct family *family, const struct row *row, size_t offset)
{
    size_t column = (size_t)family->column + offset;

    return row->counters[column] + (family->reading == NET ? row->lags[column] : 0);
}

static void write_row(const struct series *series)
{
    const struct family *family = series->family;

    if (family->shape == COUNT) {
        write_count(series, "", NULL, NULL, value_of(family, series->row, 0));
    } else if (family->shape == DOLLARS) {
        write_decimal(series, "", value_of(family, series->row, 0));
    } else if (family->shape == HISTOGRAM) {
        write_histogram(series, series->row->counters + family->column);
    } else {
        for (size_t kind = 0; kind < G_N_ELEMENTS(token_kinds); kind++)
            write_count(series, "", "kind", token_kinds[kind], value_of(family, series->row, kind));
    }
}

static void write_grand_total(const struct series *series, const struct table *table)
{
    signed_total total = 0;

    for (size_t i = 0; i < sum_table_count(table->rows); i++) {
        struct row row = table_row(table, i);

        total += value_of(series->family, &row, 0);
    }
    write_decimal(series, "", total);
}

static const char *type_of(const struct family *family)
{
    if (family->reading == NET)
        return "gauge";
    return family->shape == HISTOGRAM ? "histogram" : "counter";
}

void exposition_write(GString *out, const struct table tables[TABLES], const char *instance)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        const struct family *family = &families[i];
        const struct table *table = &tables[family->table];

        g_string_append_printf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n",
                               family->name, family->help, family->name, type_of(family));
        if (family->shape == GRAND_TOTAL) {
            write_grand_total(&(struct series){out, family, instance}, table);
            continue;
        }
        for (size_t number = 0; number < sum_table_count(table->rows); number++) {
            struct row row = table_row(table, number);

            write_row(&(struct series){out, family, instance, &row});
        }
    }
}
