/* The tables, their columns, and how they read in Prometheus's text format.
 * Columns and buckets are saved by position: a change needs a new STATE_VERSION. */
#ifndef PROMETHEUS_EXPOSITION_H
#define PROMETHEUS_EXPOSITION_H

#include "table.h"

enum {
    STATE_VERSION = 2,
    BUCKETS = 14, /* The last is +Inf. */
    HISTOGRAM_COLUMNS = BUCKETS + 1,
};

enum table_name {
    MODELS, /* By model and agent. */
    TOOLS,  /* By tool. */
    RUNS,   /* By agent and stop reason. */
    TABLES,
};

enum model_column {
    MODEL_COST,
    MODEL_CALLS,
    MODEL_UNPRICED,
    MODEL_GUESSED,
    MODEL_FAILURES,
    MODEL_INPUT,
    MODEL_CACHE_READ,
    MODEL_CACHE_WRITE,
    MODEL_OUTPUT,
    MODEL_UNSPECIFIED,
    MODEL_DURATION,
    MODEL_COLUMNS = MODEL_DURATION + HISTOGRAM_COLUMNS,
};

enum tool_column {
    TOOL_CALLS,
    TOOL_FAILURES,
    TOOL_DURATION,
    TOOL_COLUMNS = TOOL_DURATION + HISTOGRAM_COLUMNS,
};

enum run_column {
    RUN_COUNT,
    RUN_COLUMNS,
};

/* A duration of 0 is one that was not given, and is left out. */
void histogram_observe(const struct entry *entry, size_t first_column, double ms);

void exposition_write(GString *out, const struct table tables[TABLES], const char *instance);

#endif
