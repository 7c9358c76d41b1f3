#include "answer.h"

#include "books.h"
#include "common/clock.h"
#include "standing.h"

static const struct account *larger(const struct account *a, const struct account *b)
{
    return b->spent > a->spent || (b->spent == a->spent && b->unpriced_calls > a->unpriced_calls)
               ? b
               : a;
}

/* The spend that may turn out to be the asker's. That of its trace is mostly part of its
 * service's, so only the larger counts. */
static const struct account *provisional_spend(const struct books *books,
                                               const struct subject *subject)
{
    static const struct account nothing;
    const struct account *found = &nothing;

    if (rule_counts_by_service(&books->rule) && subject->service.ptr)
        found = larger(found, accounts_find(&books->accounts, books_service_id(books, subject)));
    if (subject->trace.len)
        found = larger(found, accounts_find(&books->waiting, books_trace_id(books, subject)));
    return found;
}

/* Whether it asks under the very key that provisional spend is counted under. */
static bool holds_provisional_spend(const struct rule *rule, const struct subject *subject)
{
    if (rule->by == BY_RUN)
        return sb_str_equal(subject->key, subject->trace);
    if (rule->per_run)
        return sb_str_equal(subject->run, subject->trace) &&
               (rule->by != BY_AGENT || sb_str_equal(subject->key, subject->service));
    return rule->by == BY_AGENT ? sb_str_equal(subject->key, subject->service)
                                : subject->key.len == 0;
}

static struct standing standing_of_asker(const struct books *books, const struct subject *subject)
{
    const struct account *own = accounts_find(&books->accounts, books_account_id(books, subject));
    const struct account *provisional = provisional_spend(books, subject);
    struct standing standing = {&books->rule, subject, at_least_zero(own->spent),
                                (uint32_t)MAX(own->unpriced_calls, 0),
                                at_least_zero(provisional->spent)};
    bool holds_it = holds_provisional_spend(&books->rule, subject);
    /* A run that is known by its own spend has that of its sub-agents in it. */
    bool is_known_run = rule_needs_run(&books->rule) && !holds_it && own->spent > 0;

    if (standing.provisional > 0 && !is_known_run)
        standing.provisional += at_least_zero(
            accounts_find(&books->waiting, books_delegated_id(books, subject))->spent);
    if (holds_it) {
        standing.spent = MAX(standing.spent, standing.provisional);
    } else {
        standing.spent += standing.provisional;
        standing.unpriced_calls += (uint32_t)MAX(provisional->unpriced_calls, 0);
    }
    return standing;
}

/* Writes the members of the answer, and returns its status. */
static int32_t write_answer(const sb_host *host, const struct books *books,
                            struct json_writer *json)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *at = host->parameter(host, "at");
    struct span when = {clock_wall_ns()};
    struct subjects subjects;
    struct standing standings[MOST_SUBJECTS];
    const struct standing *reached = NULL;

    if (at && !period_parse(at, books->rule.zone, &when)) {
        json_put_string(json, "error", "at: expected " PERIOD_EXPECTED);
        return 400;
    }
    subjects_of_query(host, &books->rule, when.from_ns, texts, &subjects);
    for (size_t i = 0; i < subjects.count; i++) {
        standings[i] = standing_of_asker(books, &subjects.at[i]);
        if (!reached && standing_reaches(&standings[i], WHOLE_LIMIT))
            reached = &standings[i];
    }
    json_put_bool(json, "allowed", !reached);
    json_begin_array(json, "budgets");
    for (size_t i = 0; i < subjects.count; i++)
        standing_write_answer(json, &standings[i]);
    json_end_array(json);
    if (reached)
        standing_write_reason(json, reached);
    return reached ? 429 : 200;
}

sb_status answer_rule(const sb_host *host, void *user)
{
    const struct books *books = user;
    const char *when = host->option(host, "when").text.ptr;
    g_autoptr(GString) body = g_string_new(NULL);
    struct json_writer json = {body};

    json_begin_object(&json, NULL);
    json_put_string(&json, "by", books->rule.by_name);
    json_put_string(&json, "period", books->rule.period_name);
    json_put_string(&json, "timezone", g_time_zone_get_identifier(books->rule.zone));
    if (when)
        json_put_string(&json, "when", when);
    json_end_object(&json);
    json_end_line(&json);
    host->respond(host, 200, "application/json", body->str, body->len);
    return SB_OK;
}

sb_status answer_question(const sb_host *host, void *user)
{
    g_autoptr(GString) body = g_string_new(NULL);
    struct json_writer json = {body};

    books_read_clock(user);
    json_begin_object(&json, NULL);
    int32_t status = write_answer(host, user, &json);
    json_end_object(&json);
    json_end_line(&json);
    host->respond(host, status, "application/json", body->str, body->len);
    return SB_OK;
}
