#include "standing.h"

#include <inttypes.h>
#include <signalbus/cut.h>

enum {
    LONGEST_KEY = 1024,
    LONGEST_NAME_IN_WORDS = 100,
};

bool standing_reaches(const struct standing *standing, unsigned threshold)
{
    return account_spent(standing->account) * WHOLE_LIMIT >=
           (sb_total)standing->rule->limit * threshold;
}

static void say_name(GString *out, sb_str name)
{
    sb_str start = sb_str_cut(name, LONGEST_NAME_IN_WORDS);

    sb_text_escape(out, start, SB_ESCAPE_LINE);
    sb_text_puts(out, start.len < name.len ? "…" : "");
}

static void say_who(GString *out, const struct rule *rule, sb_str key)
{
    const char *dot = strchr(rule->by_name, '.');
    const char *noun = dot ? dot + 1 : rule->by_name;

    if (rule->by == BY_ALL) {
        sb_text_puts(out, "all calls together have");
    } else if (key.len == 0) {
        g_string_append_printf(
            out, rule->by == BY_RUN ? "a call with no %s has" : "calls with no %s have", noun);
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
    const struct calendar *calendar = &rule->calendar;

    if (subject->run.len) {
        sb_text_puts(out, " in run ");
        say_name(out, subject->run);
    } else if (!rule->per_run) {
        g_autofree char *words = calendar_format(calendar, calendar_start(calendar, subject->time),
                                                 formats[calendar->unit]);
        sb_text_puts(out, words);
    }
}

/* In whole cents, unless the limit is finer; downwards, so as never to look reached too soon. */
static void say_spent(GString *out, const struct standing *standing)
{
    const uint64_t cent = SB_PICO_PER_USD / 100;
    uint64_t limit = standing->rule->limit;
    sb_total spent = account_spent(standing->account);

    sb_text_puts(out, " spent $");
    sb_text_usd(out, limit >= SB_PICO_PER_USD && limit % cent == 0 ? spent - spent % cent : spent,
                2);
}

static void say_standing(GString *out, const struct standing *standing, unsigned threshold,
                         sb_str model)
{
    const struct rule *rule = standing->rule;
    uint32_t unpriced = standing->account->unpriced_calls;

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
    say_who(out, rule, standing->subject->key);
    say_spent(out, standing);
    sb_text_puts(out, " of $");
    sb_text_usd(out, rule->limit, 2);
    say_when(out, rule, standing->subject);
    sb_text_puts(out, ".");
    if (unpriced)
        g_string_append_printf(out, " That sum is too low: it leaves out %u unpriced call%s.",
                               unpriced, unpriced == 1 ? "" : "s");
}

static void write_text(GString *out, const char *name, const char *text)
{
    g_string_append_printf(out, ",\"%s\":", name);
    sb_text_quote(out, sb_str_of(text));
}

static void write_usd(GString *out, const char *name, sb_total picousd)
{
    g_string_append_printf(out, ",\"%s\":", name);
    sb_text_usd(out, picousd, 1);
}

static void write_key(GString *out, const struct subject *subject)
{
    sb_text_puts(out, ",\"key\":\"");
    sb_text_escape(out, sb_str_cut(subject->run, LONGEST_KEY), SB_ESCAPE_JSON);
    sb_text_puts(out, subject->run.len ? "/" : "");
    sb_text_escape(out, sb_str_cut(subject->key, LONGEST_KEY), SB_ESCAPE_JSON);
    sb_text_puts(out, "\"");
}

static void write_bound(GString *out, const char *name, const struct rule *rule, int64_t time)
{
    g_autofree char *text =
        rule->per_run ? NULL : calendar_format(&rule->calendar, time, "%FT%T%:z");

    write_text(out, name, text);
}

static void write_fields(GString *out, const struct standing *standing)
{
    const struct rule *rule = standing->rule;
    int64_t time = standing->subject->time;

    write_text(out, "budget", rule->name);
    write_text(out, "by", rule->by_name);
    write_key(out, standing->subject);
    write_text(out, "period", rule->period_name);
    write_bound(out, "period_start", rule, calendar_start(&rule->calendar, time));
    write_bound(out, "period_end", rule, calendar_end(&rule->calendar, time));
    write_usd(out, "limit_usd", rule->limit);
    write_usd(out, "spent_usd", account_spent(standing->account));
    g_string_append_printf(out, ",\"unpriced_calls\":%u", standing->account->unpriced_calls);
}

void standing_write_alert(GString *out, const struct standing *standing, unsigned threshold,
                          uint64_t id, const sb_model_call_complete *cause)
{
    const struct rule *rule = standing->rule;
    g_autoptr(GString) message = g_string_new(NULL);
    g_autofree char *full_id =
        g_strdup_printf("%s:%016" PRIx64 ":%" PRIx64 ":%u", rule->name, id, rule->limit, threshold);

    g_string_append_printf(out, "{\"type\":\"Budget%s\",\"ts\":\"",
                           threshold == WHOLE_LIMIT ? "Exceeded" : "Warning");
    sb_text_time(out, cause->base.ts_ns);
    sb_text_puts(out, "\"");
    write_text(out, "id", full_id);
    write_fields(out, standing);
    if (threshold) /* A fraction is written as dollars are. */
        write_usd(out, "threshold", (sb_total)threshold * (SB_PICO_PER_USD / WHOLE_LIMIT));
    else
        write_text(out, "threshold", NULL);
    say_standing(message, standing, threshold, cause->model);
    write_text(out, "message", message->str);
    sb_text_puts(out, "}");
}

void standing_write_answer(GString *out, const struct standing *standing)
{
    bool reached = standing_reaches(standing, WHOLE_LIMIT);

    g_string_append_printf(out, "{\"allowed\":%s", reached ? "false" : "true");
    write_fields(out, standing);
    write_usd(out, "remaining_usd",
              reached ? 0 : standing->rule->limit - account_spent(standing->account));
    sb_text_puts(out, "}");
}
