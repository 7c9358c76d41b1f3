#include "count.h"

#include "books.h"
#include "standing.h"

#include <inttypes.h>

enum {
    IDLE_RUN_SECONDS = 30 * 86400, /* A run that never ends is open this long after a call. */
};

/* A call on its way into the books, or out of them. */
struct posting {
    const sb_host *host;
    struct books *books;
    const sb_model_call_complete *call;
    int sign;
    struct subjects subjects;
    /* If it has left a provisional key whose alerts told of it: that account's id. Else 0. */
    uint64_t moved_from;
};

/* An ended run that has had an alert stays open, so as not to have it twice. */
static void keep_open(const struct books *books, struct account *account,
                      const struct subject *subject)
{
    bool is_emptied = subject->is_provisional && account->spent == 0;
    int64_t until = books->accounts.now;

    if (books->rule.per_run)
        until += (account->run_ended || is_emptied) && !account->announced ? 0 : IDLE_RUN_SECONDS;
    else if (subject->period == books->present)
        until += period_longest_seconds(books->rule.unit);
    else
        until = MAX(until, account->open_until);
    account->open_until = (uint32_t)until;
}

/* The call is counted by now, so a failure must not set it aside to be counted again. */
static bool emit_alert(const struct posting *posting, const struct standing *standing,
                       unsigned threshold, uint64_t account_id)
{
    const sb_host *host = posting->host;
    const struct books *books = posting->books;
    g_autoptr(GString) id = g_string_new(NULL);
    g_autoptr(GString) alert = g_string_new(NULL);

    g_string_printf(id, "%s:%016" PRIx64 ":%" PRIx64 ":%u", books->rule.name, account_id,
                    books->rule.limit, threshold);
    if (books->edition)
        g_string_append_printf(id, ":%" PRIu32, books->edition);
    standing_write_alert(alert, standing, threshold, id->str, posting->call);
    if (host->emit_json(host, alert->str, alert->len) == SB_OK)
        return true;
    host->log(host, "cannot emit an alert; trying again at the next call");
    return false;
}

/* An alert for spend whose owner was not known stands for that of one owner, once known. */
static bool take_over_alert(const struct posting *posting, uint64_t id, uint16_t threshold)
{
    if (!posting->moved_from || posting->moved_from == id)
        return false;
    struct account *left = accounts_use_existing(&posting->books->accounts, posting->moved_from);

    if (!left || threshold <= left->passed_on || threshold > left->announced)
        return false;
    left->passed_on = threshold;
    return true;
}

static struct standing standing_of(const struct books *books, const struct subject *subject,
                                   const struct account *account)
{
    signed_total spent = account->spent;

    if (subject->is_provisional && rule_needs_run(&books->rule))
        spent += accounts_find(&books->waiting, books_delegated_id(books, subject))->spent;
    return (struct standing){&books->rule, subject, at_least_zero(spent),
                             (uint32_t)MAX(account->unpriced_calls, 0)};
}

static void announce(const struct posting *posting, const struct standing *standing,
                     struct account *account, uint64_t id)
{
    for (const uint16_t *threshold = standing->rule->thresholds; *threshold; threshold++) {
        if (*threshold <= account->announced)
            continue;
        if (!standing_reaches(standing, *threshold))
            return;
        if (!take_over_alert(posting, id, *threshold) &&
            !emit_alert(posting, standing, *threshold, id))
            return;
        account->announced = *threshold;
    }
}

/* Once a period for the whole budget: one unknown model would otherwise alert for every key. */
static void announce_unpriced(const struct posting *posting, const struct standing *standing)
{
    struct accounts *accounts = &posting->books->accounts;
    uint64_t id = books_unpriced_id(posting->books, standing->subject->ts_ns);

    if (accounts_find(accounts, id)->open_until == 0 && !emit_alert(posting, standing, 0, id))
        return;
    accounts_use(accounts, id)->open_until =
        (uint32_t)(accounts->now + period_longest_seconds(standing->rule->unit));
}

/* A call from before a sum began may not be in it to be taken out. */
static void charge(const struct posting *posting, struct account *account)
{
    account_charge(account, posting->call, posting->sign);
    if (posting->sign < 0 && posting->call->base.ts_ns < posting->books->fresh_since_ns) {
        account->spent = MAX(account->spent, 0);
        account->unpriced_calls = MAX(account->unpriced_calls, 0);
    }
}

/* Alerts whose spend has all moved on by the next call say nothing of that call's owner. */
static void retire_alerts(const struct books *books, const struct subject *subject,
                          struct account *account)
{
    struct standing standing = standing_of(books, subject, account);

    if (!standing_reaches(&standing, account->announced))
        account->passed_on = account->announced;
}

static void post_to_account(const struct posting *posting, const struct subject *subject)
{
    struct books *books = posting->books;
    struct account alone = {0}; /* A call that belongs to no run is a run of its own. */
    uint64_t id =
        subject->lacks_run ? posting->call->base.key.low : books_account_id(books, subject);
    struct account *account = subject->lacks_run ? &alone : accounts_use(&books->accounts, id);

    if (posting->sign > 0 && subject->is_provisional && !posting->moved_from)
        retire_alerts(books, subject, account);
    charge(posting, account);
    struct standing standing = standing_of(books, subject, account);
    if (posting->sign > 0)
        announce(posting, &standing, account, id);
    keep_open(books, account, subject);
    if (posting->sign > 0 && posting->call->cost_source == SB_COST_UNPRICED)
        announce_unpriced(posting, &standing);
}

/* These sums are only for questions, and have no alerts. */
static void post_as_provisional(const struct posting *posting, const struct subject *subject)
{
    struct books *books = posting->books;

    if (rule_counts_by_service(&books->rule)) {
        struct account *service = accounts_use(&books->accounts, books_service_id(books, subject));

        charge(posting, service);
        keep_open(books, service, subject);
    }
    if (subject->trace.len) {
        struct account *trace = accounts_use(&books->waiting, books_trace_id(books, subject));

        charge(posting, trace);
        trace->open_until = (uint32_t)books->waiting.now;
    }
}

/* A sub-agent ends before the run above it is known. That run shows only as provisional spend in
 * the same trace, so while there is any, the sub-agent's calls still count for the trace. */
static void post_as_delegated(const struct posting *posting, const struct subject *subject)
{
    struct books *books = posting->books;
    struct accounts *waiting = &books->waiting;
    const struct rule *rule = &books->rule;
    uint64_t id = books_delegated_id(books, subject);

    if (accounts_find(waiting, books_trace_id(books, subject))->spent <= 0) {
        if (accounts_find(waiting, id)->spent != 0)
            *accounts_use(waiting, id) = (struct account){0};
    } else if (rule_needs_run(rule) || subject->key.len == 0) {
        struct account *delegated = accounts_use(waiting, id);

        charge(posting, delegated);
        delegated->spent = MAX(delegated->spent, 0);
        delegated->open_until = (uint32_t)waiting->now;
    }
}

static void post(struct posting *posting, const sb_event *event, int sign)
{
    struct subjects *subjects = &posting->subjects;

    posting->call = (const void *)event;
    posting->sign = sign;
    subjects_of_call(posting->host, &posting->books->rule, posting->call, subjects);
    for (size_t i = 0; i < subjects->count; i++)
        post_to_account(posting, &subjects->at[i]);
    if (subjects->at[0].is_provisional)
        post_as_provisional(posting, &subjects->at[0]);
    else if (subjects->at[0].trace.len && posting->books->rule.by != BY_AGENT)
        post_as_delegated(posting, &subjects->at[0]);
}

static void start_posting(struct posting *posting, const sb_host *host, struct books *books)
{
    posting->host = host;
    posting->books = books;
    posting->moved_from = 0;
    books_read_clock(books);
}

sb_status count_call(const sb_host *host, const sb_event *event, void *user)
{
    struct posting posting;

    start_posting(&posting, host, user);
    post(&posting, event, 1);
    return SB_OK;
}

sb_status count_amendment(const sb_host *host, const sb_event *event, void *user)
{
    const sb_amendment *amendment = (const void *)event;
    struct posting posting;
    const struct subject *own = &posting.subjects.at[0];

    start_posting(&posting, host, user);
    if (amendment->was && amendment->was->kind == SB_KIND_MODEL_CALL_COMPLETE) {
        post(&posting, amendment->was, -1);
        /* An alert for the key "" names nobody, so it stands for no other. */
        if (own->is_provisional && own->key.len)
            posting.moved_from = books_account_id(posting.books, own);
    }
    if (amendment->now && amendment->now->kind == SB_KIND_MODEL_CALL_COMPLETE)
        post(&posting, amendment->now, 1);
    return SB_OK;
}

sb_status count_end_of_run(const sb_host *host, const sb_event *event, void *user)
{
    const sb_agent_run_complete *run = (const void *)event;
    struct books *books = user;
    struct subjects subjects;
    const struct subject *own = &subjects.at[0];

    subjects_of_run(host, &books->rule, run, &subjects);
    /* A session that has fallen quiet may go on. */
    if (own->lacks_run || sb_str_equal(run->stop_reason, sb_str_of("idle")))
        return SB_OK;
    books_read_clock(books);
    struct account *account = accounts_use(&books->accounts, books_account_id(books, own));
    account->run_ended = true;
    keep_open(books, account, own);
    return SB_OK;
}
