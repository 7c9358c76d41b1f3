/* Adds up the cost of model calls against a limit, emits BudgetWarning and
 * BudgetExceeded, and tells agents over HTTP whether they may go on. */
#include "answer.h"
#include "books.h"
#include "count.h"
#include "run_label.h"
#include "standing.h"

static sb_status flush(const sb_host *host, void *books)
{
    books_save(host, books);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *books, int32_t finished)
{
    books_close(books);
    g_free(books);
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

static sb_status start(const sb_host *host, struct books *books)
{
    bool by_label = books->rule.by == BY_LABEL;

    if (by_label && host->on(host, SB_AGENT_RUN_COMPLETE, run_label_pass_on, books) != SB_OK)
        return SB_FAIL;
    if (books->rule.per_run &&
        host->on(host, SB_AGENT_RUN_COMPLETE, count_end_of_run, books) != SB_OK)
        return SB_FAIL;
    if (host->on(host, SB_MODEL_CALL_COMPLETE, by_label ? run_label_count_call : count_call,
                 books) != SB_OK ||
        host->on(host, SB_AMENDMENT, count_amendment, books) != SB_OK)
        return SB_FAIL;
    if (host->serve(host, "/v1/budget/rule", answer_rule, books) != SB_OK)
        return SB_FAIL;
    return host->serve(host, "/v1/budget", answer_question, books);
}

static sb_status init(const sb_host *host, void **user)
{
    struct books *books = g_new(struct books, 1);

    if (books_open(host, books) != SB_OK) {
        g_free(books);
        return SB_FAIL;
    }
    *user = books;
    sb_status status = start(host, books);
    if (status != SB_OK)
        fini(host, books, false);
    return status;
}

SB_EVENT_TYPES(alerts, "BudgetWarning: " STANDING_ALERT_FIELDS "\n"
                       "BudgetExceeded: " STANDING_ALERT_FIELDS "\n");

SB_PLUGIN(.name = "budget", .help = "Warns as spending nears a limit, and says when it is reached.",
          .options = rule_options, .check = check, .init = init, .flush = flush, .fini = fini,
          .event_types = alerts);
