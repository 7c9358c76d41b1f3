#include "ledger/filter.h"

#define FILTER_ERROR g_quark_from_static_string("ledger-filter")

enum {
    LONGEST_PROBLEM = 1024
};

static const struct by summed_fields[] = {
    {BY_MODEL, "model"},         {BY_AGENT, "agent_name"},  {BY_TOOL, "tool_name"},
    {BY_SERVICE, "service"},     {BY_PROVIDER, "provider"}, {BY_COST_SOURCE, "cost_source"},
    {BY_COST_NOTE, "cost_note"},
};

// clang-format off
static const char *const scanned_fields[] = {
    "ts", "agent_id", "duration_ms", "cost_usd", "total_cost_usd", "success", NULL,
};
static const char *const entry_fields[] = {
    "id", "trace_id", "span_id", "parent_span_id", "agent_class", "service_tier", "stop_reason",
    "turns", "usage", "total_tokens", "reported_cost_usd", "priced_as", "cost_is_estimate",
    "tool_use_id", NULL,
};
// clang-format on

static bool add_read(struct ledger_filter *filter, struct by by, GError **error)
{
    for (size_t place = 0; place < filter->reads.count; place++) {
        if (g_str_equal(filter->reads.by[place].name, by.name))
            return true;
    }
    return grouping_add(&filter->reads, by, error);
}

static bool add_field(struct ledger_filter *filter, const char *name, GError **error)
{
    if (g_str_equal(name, "type"))
        return true;
    if (g_str_has_prefix(name, LABEL_PREFIX))
        return add_read(filter, (struct by){BY_LABEL, g_intern_string(name)}, error);
    for (size_t i = 0; i < G_N_ELEMENTS(summed_fields); i++) {
        if (g_str_equal(name, summed_fields[i].name))
            return add_read(filter, summed_fields[i], error);
    }
    filter->reads_entries = true;
    if (g_strv_contains(scanned_fields, name))
        return true;
    filter->reads_all_columns = true;
    if (g_strv_contains(entry_fields, name) || g_str_has_prefix(name, "usage."))
        return true;
    if (g_str_equal(name, "labels"))
        g_set_error(error, FILTER_ERROR, 0, "name one of the labels, as in labels.team");
    else
        g_set_error(error, FILTER_ERROR, 0, "the ledger does not keep the field \"%s\"", name);
    return false;
}

struct ledger_filter *ledger_filter_new(const sb_host *host, const char *text, GError **error)
{
    char problem[LONGEST_PROBLEM];
    struct ledger_filter filter = {host,
                                   host->filter_new(host, text, NULL, problem, sizeof problem)};

    if (!filter.condition) {
        g_set_error_literal(error, FILTER_ERROR, 0, problem);
        return NULL;
    }
    for (size_t i = 0; host->filter_field(filter.condition, i); i++) {
        if (!add_field(&filter, host->filter_field(filter.condition, i), error)) {
            host->filter_free(filter.condition);
            return NULL;
        }
    }
    filter.text = g_strdup(text);
    return g_memdup2(&filter, sizeof filter);
}

void ledger_filter_free(struct ledger_filter *filter)
{
    if (!filter)
        return;
    filter->host->filter_free(filter->condition);
    g_free(filter->text);
    g_free(filter);
}
