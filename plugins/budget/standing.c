#include "standing.h"

#include <signalbus/cut.h>

enum {
    LONGEST_KEY = 1024,
    LONGEST_NAME_IN_WORDS = 100,
};

bool standing_reaches(const struct standing *standing, unsigned threshold)
{
    return standing->spent * WHOLE_LIMIT >= (sb_total)standing->rule->limit * threshold;
}

static void say_name(GString *out, sb_str name)
{
    sb_str start = sb_str_cut(name, LONGEST_NAME_IN_WORDS);

    sb_text_escape(out, start, SB_ESCAPE_LINE);
    sb_text_puts(out, start.len < name.len ? "…" : "");
}

static void say_who(GString *out, const struct rule *rule, const struct subject *subject)
{
    sb_str key = subject->key;
    const char *dot = strchr(rule->by_name, '.');
    const char *noun = dot ? dot + 1 : rule->by_name;

    if (rule->by == BY_ALL) {
        sb_text_puts(out, "all calls together have");
    } else if (key.len == 0) {
        g_string_append_printf(
            out, rule->by == BY_RUN ? "a call with no %s has" : "calls with no %s have", noun);
    } else if (subject->is_provisional &&
               (rule->by == BY_RUN ||
                (rule->by == BY_AGENT && sb_str_equal(key, subject->service)))) {
        sb_text_puts(out, rule->by == BY_RUN ? "trace " : "service ");
        say_name(out, key);
        g_string_append_printf(out, ", whose %s is not known yet, has", noun);
    } else {
        g_string_append_printf(out, "%s ", noun);
        say_name(out, key);
        sb_text_puts(out, " has");
    }
}

static void say_when(GString *out, const struct rule *rule, const struct subject *subject)
{
    static const char *const formats[] = {[UNIT_HOUR] = " in the hour from %F %H:%M %Z",
                                          [UNIT_DAY] = " on %F",
                                          [UNIT_WEEK] = " in the week from %F",
                                          [UNIT_MONTH] = " in %Y-%m"};

    if (subject->run.len) {
        sb_text_puts(out, " in run ");
        say_name(out, subject->run);
    } else if (!rule->per_run) {
        struct span period = period_at(rule->zone, rule->unit, subject->ts_ns);
        g_autofree char *words = period_format(rule->zone, formats[rule->unit], period.from_ns);

        sb_text_puts(out, words);
    }
}

/* In whole cents, unless the limit is finer; downwards, so as never to look reached too soon. */
static void say_spent(GString *out, const struct standing *standing)
{
    const uint64_t cent = SB_PICO_PER_USD / 100;
    uint64_t limit = standing->rule->limit;
    sb_total spent = standing->spent;

    sb_text_puts(out, " spent $");
    sb_text_usd(out, limit >= SB_PICO_PER_USD && limit % cent == 0 ? spent - spent % cent : spent,
                2);
}

static void say_standing(GString *out, const struct standing *standing, unsigned threshold,
                         sb_str model)
{
    const struct rule *rule = standing->rule;
    uint32_t unpriced = standing->unpriced_calls;

    g_string_append_printf(out, "Budget %s", rule->name);
    if (threshold == WHOLE_LIMIT) {
        sb_text_puts(out, " is used up");
    } else if (threshold > 0) {
        g_string_append_printf(out, " has reached %u", threshold / 100);
        if (threshold % 100)
            g_string_append_printf(out, ".%02u", threshold % 100);
        sb_text_puts(out, "%");
    } else {
        sb_text_puts(out, " cannot count calls to ");
        say_name(out, model.len ? model : sb_str_of("an unnamed model"));
    }
    sb_text_puts(out, ": ");
    say_who(out, rule, standing->subject);
    say_spent(out, standing);
    sb_text_puts(out, " of $");
    sb_text_usd(out, rule->limit, 2);
    say_when(out, rule, standing->subject);
    sb_text_puts(out, ".");
    if (unpriced)
        g_string_append_printf(out, " That sum is too low: it leaves out %u unpriced call%s.",
                               unpriced, unpriced == 1 ? "" : "s");
}

static void write_key(struct json_writer *json, const struct subject *subject)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    sb_str run = sb_str_cut(subject->run, LONGEST_KEY);
    sb_str key = sb_str_cut(subject->key, LONGEST_KEY);

    sb_text_add(whole, run.ptr, run.len);
    sb_text_puts(whole, run.len ? "/" : "");
    sb_text_add(whole, key.ptr, key.len);
    json_put_text(json, "key", sb_text_view(whole));
}

static void write_bound(struct json_writer *json, const char *name, const struct rule *rule,
                        int64_t ts_ns)
{
    g_autofree char *text = rule->per_run ? NULL : period_format(rule->zone, "%FT%T%:z", ts_ns);

    json_put_string(json, name, text);
}

static void write_fields(struct json_writer *json, const struct standing *standing)
{
    const struct rule *rule = standing->rule;
    struct span period = period_at(rule->zone, rule->unit, standing->subject->ts_ns);

    json_put_string(json, "budget", rule->name);
    json_put_string(json, "by", rule->by_name);
    write_key(json, standing->subject);
    json_put_string(json, "period", rule->period_name);
    write_bound(json, "period_start", rule, period.from_ns);
    write_bound(json, "period_end", rule, period.to_ns);
    json_put_usd(json, "limit_usd", rule->limit);
    json_put_usd(json, "spent_usd", standing->spent);
    json_put_uint(json, "unpriced_calls", standing->unpriced_calls);
}

void standing_write_alert(GString *out, const struct standing *standing, unsigned threshold,
                          const char *id, const sb_model_call_complete *cause)
{
    struct json_writer json = {out};
    g_autoptr(GString) message = g_string_new(NULL);

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", threshold == WHOLE_LIMIT ? "BudgetExceeded" : "BudgetWarning");
    json_put_time(&json, "ts", cause->base.ts_ns);
    json_put_string(&json, "id", id);
    write_fields(&json, standing);
    if (threshold) /* A fraction is written as dollars are. */
        json_put_usd(&json, "threshold", (sb_total)threshold * (SB_PICO_PER_USD / WHOLE_LIMIT));
    else
        json_put_null(&json, "threshold");
    say_standing(message, standing, threshold, cause->model);
    json_put_string(&json, "message", message->str);
    json_end_object(&json);
}

void standing_write_answer(struct json_writer *json, const struct standing *standing)
{
    bool reached = standing_reaches(standing, WHOLE_LIMIT);

    json_begin_object(json, NULL);
    json_put_bool(json, "allowed", !reached);
    write_fields(json, standing);
    json_put_usd(json, "remaining_usd", reached ? 0 : standing->rule->limit - standing->spent);
    if (standing->provisional)
        json_put_usd(json, "provisional_usd", standing->provisional);
    json_end_object(json);
}

void standing_write_reason(struct json_writer *json, const struct standing *standing)
{
    g_autoptr(GString) reason = g_string_new(NULL);

    say_standing(reason, standing, WHOLE_LIMIT, (sb_str){0});
    json_put_string(json, "reason", reason->str);
}
