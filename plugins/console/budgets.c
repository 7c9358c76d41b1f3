/* Budgets against their limits. A budget keeps no names, so the ledger says whom to ask about,
 * and the figures are the budget's own. */
#include "reply.h"
#include "visit.h"

#include "common/clock.h"
#include "common/zone.h"

enum {
    MOST_ASKED = 16,
    MOST_SHOWN = 4,
    WARNING_PERCENT = 80,
    /* The ledger's names are kept for this many times as long as they took to read. */
    KEEP_FACTOR = 100,
};

/* Before it is asked, a target for sb_host.look_up; after, an item of the budget's answer. */
struct account {
    char *text;
    bool has_guesses; /* In the ledger. A budget does not keep those apart. */
};

static void account_clear(void *account)
{
    g_free(((struct account *)account)->text);
}

static GArray *accounts_new(void)
{
    GArray *accounts = g_array_new(false, false, sizeof(struct account));

    g_array_set_clear_func(accounts, account_clear);
    return accounts;
}

struct budget_keys {
    GArray *targets;
    int64_t expiry_us;
};

static void budget_keys_free(void *data)
{
    g_array_unref(((struct budget_keys *)data)->targets);
    g_free(data);
}

GHashTable *budget_keys_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, budget_keys_free);
}

static char *target_of(const char *plugin, const struct breakdown *table, const struct cell *row)
{
    g_autoptr(GArray) parameters = parameters_copy(NULL);

    parameters_set(parameters, "plugin", plugin);
    for (size_t place = 0; place < table->grouping.count; place++) {
        sb_str key = breakdown_key(table, row, place);
        g_autofree char *text = g_strndup(key.len ? key.ptr : "", key.len);

        parameters_set(parameters, table->grouping.by[place].name, text);
    }
    if (grouping_has(&table->grouping, BY_RUN))
        parameters_set(parameters, "service",
                       names_text(table->reader->names, row->run.service).ptr);
    return address_of("/v1/budget", parameters, NULL);
}

/* What a rule counts by. Returns its present period or, if that is a run, the last hour. */
static struct span read_rule(const struct visit *visit, const char *rule, struct grouping *grouping)
{
    g_autofree char *by_name = reply_text(rule, "by");
    g_autofree char *period_name = reply_text(rule, "period");
    g_autofree char *zone_name = reply_text(rule, "timezone");
    g_autoptr(GTimeZone) zone = zone_parse(zone_name);
    int64_t now_ns = clock_wall_ns();
    struct by by;

    if (dimension_parse(by_name, &by))
        grouping_add(grouping, by, NULL);
    if (dimension_parse(period_name, &by) && by.dimension <= BY_MONTH)
        return period_at(zone ? zone : visit->page.zone, (enum unit)by.dimension, now_ns);
    grouping_add(grouping, grouping_of("run").by[0], NULL);
    return (struct span){now_ns - NS_PER_DAY / 24, INT64_MAX};
}

/* The rule's `when`; NULL if it has none, or none that the ledger can apply quickly. */
static struct ledger_filter *filter_of(const struct visit *visit, const char *rule)
{
    g_autofree char *when = reply_text(rule, "when");
    struct ledger_filter *filter = ledger_filter_new(visit->host, when, NULL);

    if (filter && filter->reads_entries)
        g_clear_pointer(&filter, ledger_filter_free);
    return filter;
}

static GArray *read_targets(struct visit *visit, const char *answer, GError **error)
{
    g_autofree char *plugin = reply_text(answer, "plugin");
    g_autofree char *rule = reply_text(answer, "body");
    struct question question = {.limit = MOST_ASKED};
    struct span span = read_rule(visit, rule, &question.grouping);

    if (!visit_read_other(visit, span, error))
        return NULL;
    struct breakdown *table = visit_read_filtered(visit, question, filter_of(visit, rule));
    GArray *targets = accounts_new();

    for (size_t i = 0; i < table->rows->len; i++) {
        const struct cell *row = breakdown_row(table, i);
        struct account target = {target_of(plugin, table, row), row->sums[SUM_GUESSED] > 0};

        g_array_append_val(targets, target);
    }
    if (question.grouping.count == 0 && targets->len == 0)
        g_array_append_vals(targets, &(struct account){target_of(plugin, table, &table->rest)}, 1);
    breakdown_free(table);
    return targets;
}

static gboolean has_expired(void *answer, void *keys, void *unused)
{
    return ((struct budget_keys *)keys)->expiry_us <= clock_us();
}

static GArray *find_targets(struct visit *visit, const char *answer, GError **error)
{
    struct budget_keys *keys = g_hash_table_lookup(visit->console->budget_keys, answer);
    int64_t start_us = clock_us();

    if (keys)
        return keys->targets;
    GArray *targets = read_targets(visit, answer, error);
    if (!targets)
        return NULL;
    struct budget_keys fresh = {targets, start_us + (clock_us() - start_us) * KEEP_FACTOR};
    g_hash_table_insert(visit->console->budget_keys, g_strdup(answer),
                        g_memdup2(&fresh, sizeof fresh));
    return targets;
}

static int most_spent_first(const void *first, const void *second)
{
    sb_total a = reply_picousd(((const struct account *)first)->text, "spent_usd");
    sb_total b = reply_picousd(((const struct account *)second)->text, "spent_usd");

    return (a < b) - (a > b);
}

/* False as soon as the budget does not answer, so that it costs one wait. */
static bool ask_standings(const sb_host *host, const GArray *targets, GArray *standings)
{
    for (guint i = 0; i < targets->len; i++) {
        struct account account = g_array_index(targets, struct account, i);
        g_autofree char *reply = reply_look_up(host, account.text);
        g_autofree char *error = reply_text(reply, "error");
        g_auto(GStrv) found = reply_list(reply, "budgets");

        if (*error)
            return false;
        if (!found[0])
            continue;
        account.text = g_strdup(found[0]);
        g_array_append_val(standings, account);
    }
    g_array_sort(standings, most_spent_first);
    return true;
}

static void begin_item(GString *out, const char *answer)
{
    g_autofree char *plugin = reply_text(answer, "plugin");

    markup_prose(g_string_append(out, "<li><span class=name>"), sb_str_of(plugin));
}

static void write_standing(GString *out, const char *answer, struct account account)
{
    const char *standing = account.text;
    g_autofree char *by = reply_text(standing, "by");
    g_autofree char *key = reply_text(standing, "key");
    g_autofree char *period = reply_text(standing, "period");
    sb_total limit = reply_picousd(standing, "limit_usd");
    sb_total spent = reply_picousd(standing, "spent_usd");
    sb_total unpriced = reply_count(standing, "unpriced_calls");
    /* Some calls have a cost, though a budget does not count them. */
    sb_total sums[SUMS] = {
        [SUM_COST] = spent, [SUM_UNPRICED] = unpriced, [SUM_CALLS] = unpriced + 1};
    double percent = percent_of(spent, limit);

    begin_item(out, answer);
    if (*key || !g_str_equal(by, "all"))
        markup_name(g_string_append(out, "<span class=faint> · </span>"), sb_str_of(key), by);
    sb_text_puts(out, spent >= limit ? " <span class=\"tag bad\">used up</span>" : "");
    sums[SUM_GUESSED] = account.has_guesses;
    markup_cost(g_string_append(out, "</span><b>"), sums, rounded_alone(spent));
    sums[SUM_GUESSED] = 0;
    g_string_append_printf(
        out, "</b><small>%d%%</small><div class=bar><i class=%s style=\"width:%.2f%%\">",
        (int)MIN(percent, 99999),
        spent >= limit               ? "rise"
        : percent >= WARNING_PERCENT ? "c2"
                                     : "c1",
        MIN(percent, 100));
    markup_money(g_string_append(out, "</i></div><p><small>of "), limit, rounded_alone(limit));
    markup_text(g_string_append(out, " per "), period);
    markup_doubts(g_string_append(out, "</small>"), sums);
    sb_text_puts(out, account.has_guesses ? "<small class=doubt>partly guessed</small>" : "");
    sb_text_puts(out, "</p></li>\n");
}

static bool write_budget(struct visit *visit, const char *answer, GError **error)
{
    g_autoptr(GArray) standings = accounts_new();
    bool answers = reply_count(answer, "status") == 200;
    GString *out = visit->page.out;

    if (answers) {
        GArray *targets = find_targets(visit, answer, error);

        if (!targets)
            return false;
        answers = ask_standings(visit->host, targets, standings);
    }
    for (guint i = 0; answers && i < MIN(standings->len, MOST_SHOWN); i++)
        write_standing(out, answer, g_array_index(standings, struct account, i));
    if (answers && standings->len)
        return true;
    begin_item(out, answer);
    sb_text_puts(out, answers ? " <span class=tag>no spend to show</span></span></li>\n"
                              : " <span class=\"tag bad\">does not answer</span></span></li>\n");
    return true;
}

bool budgets_write(struct visit *visit, GError **error)
{
    g_autofree char *reply = reply_look_up(visit->host, "/v1/budget/rule?all=1");
    g_auto(GStrv) answers = reply_list(reply, "answers");
    GString *out = visit->page.out;

    g_hash_table_foreach_remove(visit->console->budget_keys, has_expired, NULL);
    html_begin_section(&visit->page, "Budgets", answers[0] ? "those nearest to each limit" : NULL);
    if (!answers[0])
        sb_text_puts(out, "<p class=faint>None is set. To warn as a day nears $100, add:</p>"
                          "<pre>[plugin budget]\nlimit = 100\nperiod = day</pre>");
    sb_text_puts(out, "<ul class=bars>");
    for (char **answer = answers; *answer; answer++) {
        if (!write_budget(visit, *answer, error))
            return false;
    }
    sb_text_puts(out, "</ul></section>\n");
    return true;
}
