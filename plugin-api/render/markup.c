#include "render/markup.h"

#include "common/clock.h"
#include "ledger/rounding.h"

enum {
    LONGEST_NAME = 160, /* In characters. */
    LONG_US = 100000000,
};

void markup_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);

    sb_text_puts(out, escaped);
}

void markup_prose(GString *out, sb_str text)
{
    g_autoptr(GString) line = g_string_new(NULL);

    sb_text_escape(line, text, SB_ESCAPE_LINE);
    markup_text(g_string_append(out, "<bdi>"), line->str);
    sb_text_puts(out, "</bdi>");
}

void markup_sentence(GString *out, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "`", -1);

    for (size_t part = 0; parts[part]; part++) {
        markup_text(g_string_append(out, part % 2 ? "<code>" : ""), parts[part]);
        sb_text_puts(out, part % 2 ? "</code>" : "");
    }
}

void markup_name(GString *out, sb_str name, const char *what)
{
    g_autoptr(GString) brief = g_string_new(NULL);

    if (name.len > 0 && g_utf8_strlen(name.ptr, (gssize)name.len) <= LONGEST_NAME) {
        markup_prose(out, name);
        return;
    }
    show_name(brief, name, what);
    markup_text(g_string_append(out, name.len ? "<bdi class=brief>" : "<bdi class=faint>"),
                brief->str);
    sb_text_puts(out, "</bdi>");
    if (name.len == 0)
        return;
    markup_prose(g_string_append(out, "<span class=full>"), name);
    sb_text_puts(out, "</span>");
}

struct rounded rounded_alone(sb_total picousd)
{
    return (struct rounded){picousd, decimals_brief(picousd)};
}

void rounded_together_to(struct rounded *amounts, size_t count, int decimals)
{
    g_autofree sb_total *picousd = g_new(sb_total, count);

    for (size_t i = 0; i < count; i++)
        picousd[i] = amounts[i].picousd;
    round_to_add_up(picousd, count, decimals);
    for (size_t i = 0; i < count; i++)
        amounts[i] = (struct rounded){picousd[i], decimals};
}

void rounded_together(struct rounded *amounts, size_t count)
{
    sb_total total = 0;

    for (size_t i = 0; i < count; i++)
        total += amounts[i].picousd;
    rounded_together_to(amounts, count, decimals_brief(total));
}

struct rounded *rounded_rows(const struct breakdown *table)
{
    size_t count = table->rows->len;
    struct rounded *costs = g_new(struct rounded, count + 1);

    for (size_t i = 0; i < count; i++)
        costs[i].picousd = breakdown_row(table, i)->sums[SUM_COST];
    costs[count].picousd = table->rest.sums[SUM_COST];
    rounded_together(costs, count + 1);
    return costs;
}

void markup_money(GString *out, sb_total picousd, struct rounded shown)
{
    if (shown.picousd == picousd && shown.decimals >= decimals_exact(picousd)) {
        show_money(out, picousd, shown.decimals);
        return;
    }
    sb_text_puts(out, "<span class=brief>");
    if (shown.picousd == 0)
        g_string_append_printf(out, "&lt;$0.%0*d", shown.decimals, 1);
    else
        show_money(out, shown.picousd, shown.decimals);
    show_exact_money(g_string_append(out, "</span><span class=full>"), picousd);
    sb_text_puts(out, "</span>");
}

void markup_cost(GString *out, const sb_total sums[SUMS], struct rounded shown)
{
    if (sums[SUM_CALLS] && sums[SUM_UNPRICED] == sums[SUM_CALLS]) {
        sb_text_puts(out, "<span class=\"cost unknown\">unpriced</span>");
        return;
    }
    sb_text_puts(out, "<span class=cost>");
    if (sums[SUM_GUESSED])
        sb_text_puts(out, "<span class=unknown>≈</span>");
    else if (sums[SUM_UNPRICED] || sums[SUM_STATED_COST])
        sb_text_puts(out, "<span class=unknown>≥</span>");
    markup_money(out, sums[SUM_COST], shown);
    sb_text_puts(out, "</span>");
}

static void write_doubtful_money(GString *out, const char *before, sb_total picousd,
                                 const char *after)
{
    g_string_append_printf(out, "<small class=doubt>%s", before);
    markup_money(out, picousd, rounded_alone(picousd));
    g_string_append_printf(out, " %s</small>", after);
}

void markup_doubts(GString *out, const sb_total sums[SUMS])
{
    bool has_priced = sums[SUM_UNPRICED] < sums[SUM_CALLS];

    if (sums[SUM_GUESSED])
        write_doubtful_money(out, "", sums[SUM_GUESSED_COST], "guessed");
    if (sums[SUM_UNPRICED] && has_priced) {
        show_count_of(g_string_append(out, "<small class=doubt>+ "), sums[SUM_UNPRICED],
                      "unpriced call");
        sb_text_puts(out, "</small>");
    }
    if (sums[SUM_STATED_COST])
        write_doubtful_money(out, "+ ", sums[SUM_STATED_COST], "stated by runs");
}

void markup_cost_and_doubts(GString *out, const sb_total sums[SUMS])
{
    markup_cost(out, sums, rounded_alone(sums[SUM_COST]));
    markup_doubts(out, sums);
}

void markup_run_spend(GString *out, const struct cell *run)
{
    struct cell whole = *run;

    whole.sums[SUM_COST] = cell_spend(run);
    whole.sums[SUM_CALLS] += run->sums[SUM_BARE_RUNS];
    whole.sums[SUM_STATED_COST] = 0;
    markup_cost(out, whole.sums, rounded_alone(whole.sums[SUM_COST]));
}

static sb_total three_digits_of(sb_total amount)
{
    sb_total step = 1;

    while (amount / step >= 1000)
        step *= 10;
    return (amount + step / 2) / step * step;
}

void markup_value(GString *out, const struct column *column, struct value value)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    if (column->type == VALUE_TEXT) {
        markup_name(out, value.text, column->name);
    } else if (column->type == VALUE_MONEY && !value.is_null) {
        markup_money(out, value.amount, rounded_alone(value.amount));
    } else if (column->type == VALUE_DURATION && value.amount >= LONG_US) {
        markup_elapsed(out, (int64_t)value.amount * 1000);
    } else {
        if (column->type == VALUE_DURATION)
            value.amount = three_digits_of(value.amount);
        show_value(shown, column, value, 0);
        markup_text(out, shown->str);
    }
}

void markup_elapsed(GString *out, int64_t ns)
{
    long long seconds = MAX(ns, 0) / NS_PER_SECOND;

    if (seconds >= 2 * 86400)
        g_string_append_printf(out, "%lld d %lld h", seconds / 86400, seconds / 3600 % 24);
    else if (seconds >= 3600)
        g_string_append_printf(out, "%lld h %lld min", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        g_string_append_printf(out, "%lld min %lld s", seconds / 60, seconds % 60);
    else
        g_string_append_printf(out, "%lld s", seconds);
}

void markup_time(GString *out, GTimeZone *zone, const char *pattern, int64_t ts_ns)
{
    g_autofree char *text = period_format(zone, pattern, ts_ns);

    markup_text(out, text);
}

void markup_begin_link(GString *out, const char *address)
{
    if (!address)
        return;
    markup_text(g_string_append(out, "<a href=\""), address);
    sb_text_puts(out, "\">");
}

void markup_end_link(GString *out, char *address)
{
    if (address)
        sb_text_puts(out, "</a>");
    g_free(address);
}
