#include "rule.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SHORTEST_MS = 1000,
    FEWEST_KEYS = 100,
    MOST_KEYS = 10000000,
};

// clang-format off
const sb_option rule_options[] = {
    {"on", SB_OPT_TYPES, .help = "The types of event that count; by default all but alerts."},
    {"by", SB_OPT_TEXT, .help = "The fields whose values have a window of their own, such as service, tool_name."},
    {"fire", SB_OPT_TEXT, .help = "A condition on count, count(FILTER), share(FILTER), and sum, avg, max or p95 of a field."},
    {"window", SB_OPT_DURATION, .fallback = "5m", .help = "How far back `fire` looks, by the events' own time."},
    {"silence", SB_OPT_DURATION, .help = "Fires for a key that has had no event for this long."},
    {"resolve_after", SB_OPT_DURATION, .help = "How long all must be well before AlertResolved; by default the window, or 0 without `fire`."},
    {"stop", SB_OPT_BOOL, .fallback = "false", .help = "Makes /v1/budget refuse the key's run or agent while `fire` has it firing."},
    {"max_keys", SB_OPT_INT, .fallback = "1000000", .help = "The most keys that are kept."},
    {0},
};
// clang-format on

static sb_status check_settings(const sb_host *host, const struct rule *rule)
{
    if (!rule->fire_text && !rule->silence_text)
        return host->fail(host, SB_FAIL,
                          "expected \"fire\", such as fire = count >= 5, or \"silence\"");
    if (rule->shape.length < SHORTEST_MS)
        return host->fail(host, SB_FAIL, "window: expected 1s or more");
    if (rule->silence_text && rule->silence < SHORTEST_MS)
        return host->fail(host, SB_FAIL, "silence: expected 1s or more");
    if (rule->max_keys < FEWEST_KEYS || rule->max_keys > MOST_KEYS)
        return host->fail(host, SB_FAIL, "max_keys: expected %d to %d", FEWEST_KEYS, MOST_KEYS);
    if (rule->stops && (!rule->fire_text || rule->holds_when_empty))
        return host->fail(host, SB_FAIL,
                          "stop: needs a \"fire\" that does not hold for an empty window, since "
                          "a stopped agent sends nothing");
    if (rule->stops && !grouping_can_stop(&rule->grouping))
        return host->fail(host, SB_FAIL,
                          "stop: \"by\" names nobody to stop; add agent_id, agent_name, service, "
                          "trace_id, model or a label");
    return SB_OK;
}

static void set_digests(const sb_host *host, struct rule *rule)
{
    const char *on = host->option(host, "on").text.ptr;
    g_autoptr(GString) text = g_string_new(on);

    g_string_append_printf(text, "\n%" G_GINT64_FORMAT "\n", rule->shape.length);
    for (size_t i = 0; i < rule->grouping.count; i++)
        g_string_append_printf(text, "%s\n", rule->grouping.parts[i].name);
    g_string_append_c(text, rule_watches_absence(rule) ? '+' : '-');
    measures_describe_counters(text, &rule->measures);
    rule->layout = XXH3_64bits(text->str, text->len);
    g_string_append(text, rule->fire_text ? rule->fire_text : "");
    rule->edition = XXH3_64bits_withSeed(text->str, text->len, (uint64_t)rule->silence);
}

sb_status rule_read(const sb_host *host, struct rule *rule)
{
    sb_value window = host->option(host, "window");
    sb_value silence = host->option(host, "silence");
    sb_value resolve_after = host->option(host, "resolve_after");

    *rule = (struct rule){
        .name = host->instance,
        .silence = silence.integer,
        .resolve_after = resolve_after.integer,
        .max_keys = (size_t)host->option(host, "max_keys").integer,
        .stops = host->option(host, "stop").integer,
        .takes_all_types = !host->option(host, "on").text.ptr,
        .fire_text = host->option(host, "fire").text.ptr,
        .window_text = window.text.ptr,
        .silence_text = silence.text.ptr,
    };
    if (grouping_read(host, host->option(host, "by").text.ptr, &rule->grouping) != SB_OK ||
        measures_read(host, rule->fire_text, &rule->measures) != SB_OK)
        return SB_FAIL;
    if (resolve_after.kind == SB_VALUE_NULL && rule->fire_text)
        rule->resolve_after = window.integer;
    rule->shape =
        window_shape(window.integer, rule->measures.counter_count, rule->measures.peak_count);
    rule->holds_when_empty = measures_hold(host, &rule->measures, &(struct counters){0});
    rule->grouping.needs_all_fields = rule->stops || rule_watches_absence(rule);
    set_digests(host, rule);
    return check_settings(host, rule);
}

void rule_clear(const sb_host *host, struct rule *rule)
{
    grouping_clear(&rule->grouping);
    measures_clear(host, &rule->measures);
}
