#include "write.h"

#include "common/json_writer.h"

#include <inttypes.h>
#include <signalbus/cut.h>

enum {
    LONGEST_NAME = 60,
    MOST_NAMED_MODELS = 3,
    MOST_LISTED_MODELS = 100,
};

/* NaN if nothing was spent before. */
static double change_percent(const struct change *total)
{
    double before = (double)cell_spend(&total->before);

    return before > 0 ? ((double)cell_spend(&total->now) - before) / before * 100 : NAN;
}

/* In cents, unless that would show a real cost as nothing. */
static void say_usd(GString *out, sb_total picousd)
{
    const sb_total cent = SB_PICO_PER_USD / 100;
    sb_total step = picousd >= cent ? cent : picousd >= cent / 100 ? cent / 100 : 1;

    sb_text_puts(out, "$");
    sb_text_usd(out, (picousd + step / 2) / step * step, 2);
}

static void say_count(GString *out, sb_total count, const char *noun)
{
    sb_text_uint(out, count);
    g_string_append_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

/* A name comes from events, and so cannot start a line of its own. */
static void say_name(GString *out, const char *name)
{
    sb_str start = sb_str_cut(sb_str_of(name), LONGEST_NAME);

    sb_text_escape(out, start, SB_ESCAPE_LINE);
    sb_text_puts(out, name[start.len] ? "…" : "");
}

static void say_date(GString *out, const struct figures *figures, const char *form, int64_t ts_ns)
{
    g_autofree char *text = period_format(figures->zone, form, ts_ns);

    sb_text_puts(out, text);
}

static void say_trend(GString *out, const struct figures *figures)
{
    double percent = change_percent(&figures->total);

    if (isnan(percent)) {
        sb_text_puts(out, "after nothing");
    } else {
        if (fabs(percent) < 0.5)
            sb_text_puts(out, "level with ");
        else
            g_string_append_printf(out, "%s %.0f%% from ", percent > 0 ? "up" : "down",
                                   fabs(percent));
        say_usd(out, cell_spend(&figures->total.before));
    }
    g_string_append_printf(out, " the %s before.", unit_name(figures->unit));
}

static void say_spend(GString *out, const struct figures *figures)
{
    sb_text_puts(out, figures->unit == UNIT_WEEK ? "Spend in the week from " : "Spend on ");
    say_date(out, figures, "%A %-d %B: ", figures->span.from_ns);
    say_usd(out, cell_spend(&figures->total.now));
    sb_text_puts(out, " in ");
    say_count(out, figures->total.now.sums[SUM_CALLS], "call");
    sb_text_puts(out, ", ");
    say_trend(out, figures);
}

/* A line for each dimension. */
static void say_changes(GString *out, const GArray *changes)
{
    const char *by = NULL;

    for (guint i = 0; i < changes->len; i++) {
        const struct named_change *change = &g_array_index(changes, struct named_change, i);
        bool has_risen = change->now > change->before;

        if (change->by == by)
            sb_text_puts(out, ", ");
        else
            g_string_append_printf(out, "\nBy %s: ", change->by);
        by = change->by;
        say_name(out, change->name ? change->name : "(none)");
        sb_text_puts(out, has_risen ? " +" : " −");
        say_usd(out, has_risen ? change->now - change->before : change->before - change->now);
    }
}

static void say_doubts(GString *out, const struct figures *figures)
{
    const sb_total *sums = figures->total.now.sums;
    const GPtrArray *models = figures->unpriced_models;

    if (sums[SUM_UNPRICED]) {
        sb_text_puts(out, "\nUnpriced, and so not in these sums: ");
        say_count(out, sums[SUM_UNPRICED], "call");
        for (guint i = 0; i < MIN(models->len, MOST_NAMED_MODELS); i++) {
            sb_text_puts(out, i == 0 ? " to " : ", ");
            say_name(out, models->pdata[i]);
        }
        sb_text_puts(out, models->len > MOST_NAMED_MODELS ? " and others." : ".");
    }
    if (sums[SUM_GUESSED]) {
        sb_text_puts(out, "\nGuessed: the cost of ");
        say_count(out, sums[SUM_GUESSED], "call");
        sb_text_puts(out, ".");
    }
}

static void say_month(GString *out, const struct figures *figures)
{
    bool is_over = figures->span.to_ns >= figures->month.to_ns;

    say_date(out, figures, is_over ? "\n%B ended at " : "\n%B so far: ", figures->month.from_ns);
    say_usd(out, figures->month_cost);
    if (!is_over) {
        sb_text_puts(out, ". At the rate of the last ");
        say_count(out, (sb_total)figures->rate_days, "day");
        sb_text_puts(out, ", it ends at ");
        say_usd(out, figures->month_end);
    }
    sb_text_puts(out, ".");
}

static void put_message(struct json_writer *json, const struct figures *figures)
{
    g_autoptr(GString) message = g_string_new(NULL);

    say_spend(message, figures);
    say_changes(message, figures->changes);
    say_doubts(message, figures);
    say_month(message, figures);
    json_put_text(json, "message", sb_text_view(message));
}

static void put_totals(struct json_writer *json, const struct change *total)
{
    json_put_usd(json, "spend_usd", cell_spend(&total->now));
    json_put_usd(json, "previous_spend_usd", cell_spend(&total->before));
    json_put_double(json, "change_percent", round(change_percent(total) * 10) / 10);
    json_put_uint(json, "calls", total->now.sums[SUM_CALLS]);
    json_put_uint(json, "previous_calls", total->before.sums[SUM_CALLS]);
    json_put_uint(json, "unpriced_calls", total->now.sums[SUM_UNPRICED]);
    json_put_uint(json, "guessed_calls", total->now.sums[SUM_GUESSED]);
}

static void put_lists(struct json_writer *json, const struct figures *figures)
{
    json_begin_array(json, "unpriced_models");
    for (guint i = 0; i < MIN(figures->unpriced_models->len, MOST_LISTED_MODELS); i++)
        json_put_string(json, NULL, figures->unpriced_models->pdata[i]);
    json_end_array(json);
    json_begin_array(json, "changes");
    for (guint i = 0; i < figures->changes->len; i++) {
        const struct named_change *change =
            &g_array_index(figures->changes, struct named_change, i);

        json_begin_object(json, NULL);
        json_put_string(json, "by", change->by);
        json_put_string(json, "name", change->name);
        json_put_usd(json, "spend_usd", change->now);
        json_put_usd(json, "previous_spend_usd", change->before);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_month(struct json_writer *json, const struct figures *figures)
{
    g_autofree char *month = period_name(figures->zone, UNIT_MONTH, figures->month.from_ns);

    json_put_string(json, "month", month);
    json_put_usd(json, "month_spend_usd", figures->month_cost);
    json_put_usd(json, "daily_rate_usd", figures->daily_rate);
    json_put_usd(json, "month_end_usd", figures->month_end);
}

void write_digest(GString *out, const struct figures *figures, const char *instance, uint64_t round)
{
    struct json_writer json = {out};
    g_autofree char *date = period_name(figures->zone, UNIT_DAY, figures->span.from_ns);
    g_autofree char *id =
        g_strdup_printf("%s/%s/%s/%" PRIx64, instance, unit_name(figures->unit), date, round);

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", DIGEST_TYPE);
    json_put_string(&json, "id", id);
    json_put_string(&json, "digest", instance);
    json_put_string(&json, "period", unit_name(figures->unit));
    json_put_string(&json, "date", date);
    json_put_time(&json, "from", figures->span.from_ns);
    json_put_time(&json, "to", figures->span.to_ns);
    put_totals(&json, &figures->total);
    put_lists(&json, figures);
    put_month(&json, figures);
    put_message(&json, figures);
    json_end_object(&json);
}
