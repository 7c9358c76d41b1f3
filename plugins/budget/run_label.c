#include "run_label.h"

#include "books.h"
#include "common/clock.h"
#include "count.h"

#define SHORTEST_LOOK_BACK_MS 86400000.0

enum {
    MOST_PERIODS = 100, /* That one run is looked for in. */
};

static bool has_label(const sb_host *host, const struct rule *rule, const sb_event *event)
{
    return host->get(host, rule->field, event).text.len > 0;
}

sb_status run_label_count_call(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;
    struct books *books = user;
    sb_status status = count_call(host, event, books);

    if (event->id.len || !call->agent_id.len || sb_str_equal(call->agent_id, event->trace_id) ||
        has_label(host, &books->rule, event))
        return status;
    struct account *waiting =
        accounts_use(&books->waiting, books_unlabelled_id(books, event, call->agent_id));
    account_charge(waiting, call, 1);
    waiting->open_until = (uint32_t)books->waiting.now;
    return status;
}

static void amend_label(const sb_host *host, struct books *books, const sb_model_call_complete *was,
                        const sb_event *run)
{
    sb_model_call_complete now = *was;
    sb_amendment amendment = {.was = &was->base, .now = &now.base};

    now.base.labels = run->labels;
    now.base.label_count = run->label_count;
    count_amendment(host, &amendment.base, books);
}

/* `calls` stands for the run's calls in the period of its time. */
static void move_period(const sb_host *host, struct books *books, sb_model_call_complete calls,
                        const sb_event *run)
{
    uint64_t id = books_unlabelled_id(books, &calls.base, calls.agent_id);
    struct account *waiting = accounts_use_existing(&books->waiting, id);

    if (!waiting)
        return;
    struct account moving = *waiting;
    *waiting = (struct account){0};
    for (; moving.unpriced_calls > 0; moving.unpriced_calls--)
        amend_label(host, books, &calls, run);
    calls.cost_source = SB_COST_REPORTED;
    for (; moving.spent > 0; moving.spent -= calls.cost_picousd) {
        calls.cost_picousd = (int64_t)MIN(moving.spent, INT64_MAX);
        amend_label(host, books, &calls, run);
    }
}

sb_status run_label_pass_on(const sb_host *host, const sb_event *event, void *user)
{
    const sb_agent_run_complete *run = (const void *)event;
    struct books *books = user;
    const struct rule *rule = &books->rule;

    if (sum_table_count(books->waiting.table) == 0 || !has_label(host, rule, event))
        return SB_OK;
    double look_back_ns = MAX(run->duration_ms, SHORTEST_LOOK_BACK_MS) * NS_PER_MS;
    sb_model_call_complete calls = {
        .base = {sizeof calls, SB_KIND_MODEL_CALL_COMPLETE, .ts_ns = event->ts_ns,
                 .service = event->service},
        .agent_id = run->agent_id,
        .parent_agent_id = run->parent_agent_id,
        .root_agent_id = run->root_agent_id,
    };

    books_read_clock(books);
    for (int periods = rule->per_run ? 1 : MOST_PERIODS; periods > 0; periods--) {
        move_period(host, books, calls, event);
        calls.base.ts_ns = period_at(rule->zone, rule->unit, calls.base.ts_ns).from_ns - 1;
        if (calls.base.ts_ns < 0 || (double)(event->ts_ns - calls.base.ts_ns) > look_back_ns)
            break;
    }
    return SB_OK;
}
