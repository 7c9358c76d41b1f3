/* Adds up the cost of model calls against a limit, emits BudgetWarning and
 * BudgetExceeded, and tells agents over HTTP whether they may go on. */
#include "common/clock.h"
#include "standing.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    HOUR_SECONDS = 3600,
    DAY_SECONDS = 24 * HOUR_SECONDS,
    IDLE_RUN_SECONDS = 30 * DAY_SECONDS, /* A run that never ends is open this long after a call. */
    TIDY_SECONDS = 60,
};

struct budget {
    struct rule rule;
    struct accounts *accounts;
    uint64_t seed; /* Differs with `by` and `period`, so that a reload cannot mix up sums. */
    int64_t now;
    int64_t present; /* The number of the period that holds `now`. */
    int64_t tidy_at;
    GString *text;
};

static int64_t period_number_at(const struct rule *rule, int64_t ts_ns)
{
    return period_number(rule->zone, rule->unit, ts_ns);
}

static void read_clock(struct budget *budget)
{
    int64_t now = clock_wall_seconds();

    if (now != budget->now)
        budget->present = period_number_at(&budget->rule, now * NS_PER_SECOND);
    budget->now = now;
}

static uint64_t hash_text(sb_str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.len ? text.ptr : "", text.len, seed);
}

static uint64_t hash_number(int64_t number, uint64_t seed)
{
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

static int64_t period_of(const struct rule *rule, const struct subject *subject)
{
    return rule->per_run ? 0 : period_number_at(rule, subject->ts_ns);
}

static uint64_t account_id(const struct budget *budget, const struct subject *subject,
                           int64_t period)
{
    return hash_text(subject->key, hash_text(subject->run, hash_number(period, budget->seed)));
}

/* How long a closed account waits for late calls. */
static int64_t grace_seconds(const struct rule *rule)
{
    if (rule->per_run || rule->by == BY_RUN)
        return HOUR_SECONDS / 4;
    return (rule->unit == UNIT_HOUR ? 7 : 45) * DAY_SECONDS;
}

/* An ended run that has had an alert stays open, so as not to have it twice. */
static void keep_open(const struct budget *budget, struct account *account, int64_t period)
{
    int64_t seconds = 0;

    if (budget->rule.per_run)
        seconds = account->run_ended && !account->announced ? 0 : IDLE_RUN_SECONDS;
    else if (period == budget->present)
        seconds = period_longest_seconds(budget->rule.unit);
    account->open_until = (uint32_t)(budget->now + seconds);
}

/* The call is counted by now, so a failure must not set it aside to be counted again. */
static bool emit_alert(const sb_host *host, struct budget *budget, const struct standing *standing,
                       unsigned threshold, uint64_t id, const sb_model_call_complete *call)
{
    standing_write_alert(g_string_truncate(budget->text, 0), standing, threshold, id, call);
    if (host->emit_json(host, budget->text->str, budget->text->len) == SB_OK)
        return true;
    host->log(host, "cannot emit an alert for seq %" PRIu64 "; trying again at the next call",
              call->base.seq);
    return false;
}

/* Once a period for the whole budget: one unknown model would otherwise alert for every key. */
static void announce_unpriced(const sb_host *host, struct budget *budget,
                              const struct standing *standing, const sb_model_call_complete *call)
{
    const struct rule *rule = &budget->rule;
    uint64_t id = hash_number(period_number_at(rule, standing->subject->ts_ns), ~budget->seed);

    if (!accounts_find(budget->accounts, id) && !emit_alert(host, budget, standing, 0, id, call))
        return;
    accounts_use(budget->accounts, id, budget->now)->open_until =
        (uint32_t)(budget->now + period_longest_seconds(rule->unit));
}

static sb_status count_call(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;
    struct budget *budget = user;
    struct subject subject;
    /* A call that belongs to no run is a run of its own. */
    struct account alone = {event->key.low};
    struct account *account = &alone;
    bool has_account = rule_subject_of_event(host, &budget->rule, event, &subject);
    int64_t period = period_of(&budget->rule, &subject);

    read_clock(budget);
    if (has_account)
        account = accounts_use(budget->accounts, account_id(budget, &subject, period), budget->now);
    account_charge(account, call);

    const struct standing standing = {&budget->rule, &subject, account};
    for (const uint16_t *threshold = budget->rule.thresholds; *threshold; threshold++) {
        if (*threshold <= account->announced)
            continue;
        if (!standing_reaches(&standing, *threshold) ||
            !emit_alert(host, budget, &standing, *threshold, account->id, call))
            break;
        account->announced = *threshold;
    }
    keep_open(budget, account, period);
    if (call->cost_source == SB_COST_UNPRICED)
        announce_unpriced(host, budget, &standing, call);
    return SB_OK;
}

/* A run's total repeats its calls, so its end only says that its account may go. */
static sb_status end_run(const sb_host *host, const sb_event *event, void *user)
{
    struct budget *budget = user;
    struct subject subject;

    if (!rule_subject_of_event(host, &budget->rule, event, &subject))
        return SB_OK;
    read_clock(budget);
    struct account *account =
        accounts_use(budget->accounts, account_id(budget, &subject, 0), budget->now);
    account->run_ended = true;
    keep_open(budget, account, 0);
    return SB_OK;
}

/* Writes the members of the answer, and returns its status. */
static int32_t write_answer(const sb_host *host, const struct budget *budget,
                            struct json_writer *json)
{
    const struct rule *rule = &budget->rule;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *at = host->parameter(host, "at");
    struct span when = {clock_wall_ns()};

    if (at && !period_parse(at, rule->zone, &when)) {
        json_put_string(json, "error", "at: expected " PERIOD_EXPECTED);
        return 400;
    }
    struct subject subject = {.ts_ns = when.from_ns};
    bool applies = rule_subject_of_query(host, rule, texts, &subject);
    const struct account *found =
        accounts_find(budget->accounts, account_id(budget, &subject, period_of(rule, &subject)));
    const struct standing standing = {rule, &subject, found ? found : &(struct account){0}};
    bool reached = applies && standing_reaches(&standing, WHOLE_LIMIT);

    json_put_bool(json, "allowed", !reached);
    json_begin_array(json, "budgets");
    if (applies)
        standing_write_answer(json, &standing);
    json_end_array(json);
    return reached ? 429 : 200;
}

static sb_status answer(const sb_host *host, void *user)
{
    struct budget *budget = user;
    struct json_writer json = {g_string_truncate(budget->text, 0)};

    json_begin_object(&json, NULL);
    int32_t status = write_answer(host, budget, &json);
    json_end_object(&json);
    json_end_line(&json);
    host->respond(host, status, "application/json", budget->text->str, budget->text->len);
    return SB_OK;
}

static sb_status flush(const sb_host *host, void *user)
{
    struct budget *budget = user;
    uint64_t lost = accounts_take_lost(budget->accounts);

    if (lost)
        host->log(host,
                  "forgot the %" PRIu64 " smallest of its idle sums, which may still have been "
                  "open; raise max_keys to keep more",
                  lost);
    if (budget->now >= budget->tidy_at) {
        accounts_expire(budget->accounts, budget->now - grace_seconds(&budget->rule));
        budget->tidy_at = budget->now + TIDY_SECONDS;
    }
    accounts_save(budget->accounts, g_string_truncate(budget->text, 0));
    host->save_state(host, budget->text->str, budget->text->len);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct budget *budget = user;

    accounts_free(budget->accounts);
    rule_clear(&budget->rule);
    g_string_free(budget->text, true);
    g_free(budget);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    struct rule rule;

    if (rule_read(host, &rule) != SB_OK)
        return SB_FAIL;
    rule_clear(&rule);
    return SB_OK;
}

static sb_status start(const sb_host *host, struct budget *budget)
{
    const struct rule *rule = &budget->rule;

    read_clock(budget);
    budget->seed = hash_text(sb_str_of(rule->by_name), hash_text(sb_str_of(rule->period_name), 0));
    /* After a long stop, the backlog may hold calls for accounts that look old. */
    budget->tidy_at = budget->now + TIDY_SECONDS;
    if (!accounts_load(budget->accounts, host->saved_state(host), budget->now))
        return host->fail(host, SB_FAIL, "its saved sums are from a later release");
    if (rule->per_run && host->on(host, SB_AGENT_RUN_COMPLETE, end_run, budget) != SB_OK)
        return SB_FAIL;
    if (host->on(host, SB_MODEL_CALL_COMPLETE, count_call, budget) != SB_OK)
        return SB_FAIL;
    return host->serve(host, "/v1/budget", answer, budget);
}

static sb_status init(const sb_host *host, void **user)
{
    struct rule rule;

    if (rule_read(host, &rule) != SB_OK)
        return SB_FAIL;
    struct budget *budget = *user = g_new(struct budget, 1);
    *budget =
        (struct budget){rule, accounts_new(rule.max_keys, rule.limit), .text = g_string_new(NULL)};
    sb_status status = start(host, budget);
    if (status != SB_OK)
        fini(host, budget, false);
    return status;
}

SB_EVENT_TYPES(alerts, "BudgetWarning: " STANDING_ALERT_FIELDS "\n"
                       "BudgetExceeded: " STANDING_ALERT_FIELDS "\n");

SB_PLUGIN(.name = "budget", .help = "Warns as spending nears a limit, and says when it is reached.",
          .options = rule_options, .check = check, .init = init, .flush = flush, .fini = fini,
          .event_types = alerts);
