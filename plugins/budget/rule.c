#include "rule.h"

#include "common/zone.h"

#define LABEL_PREFIX "labels."

enum {
    PERIOD_RUN = UNIT_MONTH + 1,
    FEWEST_KEYS = 100,
    MOST_KEYS = 10000000,
};

// clang-format off
const sb_option rule_options[] = {
    {"limit", SB_OPT_MONEY, SB_OPT_REQUIRED, .help = "The dollars that each key may spend in a period."},
    {"by", SB_OPT_TEXT, .help = "What has a limit of its own: run, agent, model, service or labels.NAME; by default all calls share one."},
    {"period", SB_OPT_CHOICE, .choices = "hour|day|week|month|run", .help = "When spending starts again from 0; by default day, or run with by = run."},
    {"timezone", SB_OPT_TEXT, .help = "The zone of the calendar, such as Europe/Paris; by default that of [host]."},
    {"warn_at", SB_OPT_TEXT, .fallback = "80%", .help = "The shares of the limit that get a BudgetWarning, or none."},
    {"max_keys", SB_OPT_INT, .fallback = "100000", .help = "The most sums that are kept: one for each key and period."},
    {0},
};

static const struct {
    const char *name;
    const char *field;
    enum by by;
} groupings[] = {
    {"all", "total", BY_ALL}, {"run", "agent_id", BY_RUN}, {"agent", "agent_name", BY_AGENT},
    {"model", "model", BY_FIELD}, {"service", "service", BY_FIELD},
};
// clang-format on

static sb_status read_by(const sb_host *host, struct rule *rule, const char *by)
{
    rule->by = BY_LABEL;
    rule->by_name = g_str_has_prefix(by, LABEL_PREFIX) && by[strlen(LABEL_PREFIX)] ? by : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (!g_ascii_strcasecmp(by, groupings[i].name) ||
            !g_ascii_strcasecmp(by, groupings[i].field)) {
            rule->by = groupings[i].by;
            rule->by_name = groupings[i].name;
        }
    }
    if (!rule->by_name || strpbrk(by, ", "))
        return host->fail(
            host, SB_FAIL,
            "by: expected one of all, run, agent, model, service or labels.NAME, found \"%s\"", by);
    if (rule->by != BY_FIELD && rule->by != BY_LABEL)
        return SB_OK;
    rule->field = host->field(host, rule->by_name);
    return rule->field ? SB_OK : SB_FAIL;
}

static void read_period(struct rule *rule, sb_value period)
{
    static const char *const names[] = {"hour", "day", "week", "month", "run"};

    if (period.kind == SB_VALUE_NULL)
        period.integer = rule->by == BY_RUN ? PERIOD_RUN : UNIT_DAY;
    rule->period_name = names[period.integer];
    rule->per_run = period.integer == PERIOD_RUN;
    rule->unit = rule->per_run ? UNIT_DAY : (enum unit)period.integer;
}

static int lowest_first(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static sb_status read_thresholds(const sb_host *host, struct rule *rule, const char *list)
{
    bool none = !g_ascii_strcasecmp(list, "none") || !g_ascii_strcasecmp(list, "off");
    size_t count = 0;

    for (const char *at = none ? "" : list; *(at += strspn(at, ", ")); at++) {
        char *end;
        double share = g_ascii_strtod(at, &end) * (WHOLE_LIMIT / 100.0) + 0.5;

        at = end + strspn(end, " ");
        if (*at != '%' || !(share >= 1 && share < WHOLE_LIMIT))
            return host->fail(host, SB_FAIL,
                              "warn_at: expected percentages above 0%% and below 100%%, such as "
                              "50%%, 80%%, or none; found \"%s\"",
                              list);
        if (count == MOST_THRESHOLDS)
            return host->fail(host, SB_FAIL, "warn_at: more than %d percentages", MOST_THRESHOLDS);
        rule->thresholds[count++] = (uint16_t)share;
    }
    qsort(rule->thresholds, count, sizeof *rule->thresholds, lowest_first);
    rule->thresholds[count] = WHOLE_LIMIT;
    return SB_OK;
}

static sb_status read_zone(const sb_host *host, struct rule *rule)
{
    const char *name = host->option(host, "timezone").text.ptr;

    if (!name)
        name = host->timezone ? host->timezone : "UTC";
    rule->zone = zone_parse(name);
    if (!rule->zone)
        return host->fail(host, SB_FAIL, "timezone: expected " ZONE_EXPECTED ", found \"%s\"",
                          name);
    return SB_OK;
}

sb_status rule_read(const sb_host *host, struct rule *rule)
{
    sb_value period = host->option(host, "period");
    const char *by = host->option(host, "by").text.ptr;

    *rule = (struct rule){host->instance, (uint64_t)host->option(host, "limit").integer,
                          .max_keys = (size_t)host->option(host, "max_keys").integer};
    if (read_by(host, rule, by ? by : "all") != SB_OK ||
        (rule->by == BY_ALL && period.integer == PERIOD_RUN && read_by(host, rule, "run")) ||
        read_thresholds(host, rule, host->option(host, "warn_at").text.ptr) != SB_OK)
        return SB_FAIL;
    read_period(rule, period);
    if (rule->max_keys < FEWEST_KEYS || rule->max_keys > MOST_KEYS)
        return host->fail(host, SB_FAIL, "max_keys: expected %d to %d", FEWEST_KEYS, MOST_KEYS);
    return read_zone(host, rule);
}

void rule_clear(struct rule *rule)
{
    g_time_zone_unref(rule->zone);
}
