/* Sums are in units of 10^-12, so money is exact and an amendment takes out just what was put in.
 *
 * `max` and `p95` keep no values. To compare either with a bound, it is enough to
 * count the values that reach the bound and those that pass it. */
#include "measure.h"

#include "common/sum_table.h"
#include "grouping.h"

#include <inttypes.h>
#include <math.h>
#include <signalbus/text.h>

enum function {
    COUNT,
    SHARE,
    SUM,
    AVG,
    MAXIMUM,
    P95,
};

static const sb_function functions[] = {
    [COUNT] = {"count", SB_FUNCTION_ALONE | SB_FUNCTION_OF_FILTER},
    [SHARE] = {"share", SB_FUNCTION_OF_FILTER | SB_FUNCTION_IS_SHARE},
    [SUM] = {"sum", SB_FUNCTION_OF_FIELD},
    [AVG] = {"avg", SB_FUNCTION_OF_FIELD},
    [MAXIMUM] = {"max", SB_FUNCTION_OF_FIELD},
    [P95] = {"p95", SB_FUNCTION_OF_FIELD},
    {0},
};

/* The counters of a term with a field. */
enum {
    VALUES = 0,
    SUM_HIGH = 1,
    SUM_LOW = 2,
    REACHING = 1,
    PASSING = 2,
    FIELD_COUNTERS = 3,
};

enum {
    LOW_BITS = 32,
    LONGEST_PROBLEM = 1024,
};

static const double LARGEST_VALUE = 1e15;

static bool is_rank(const sb_term *term)
{
    return term->function == MAXIMUM || term->function == P95;
}

sb_status measures_read(const sb_host *host, const char *text, struct measures *measures)
{
    char problem[LONGEST_PROBLEM];
    sb_term *term;

    *measures = (struct measures){.counter_count = 1};
    if (!text)
        return SB_OK;
    measures->fire = host->filter_new(host, text, functions, problem, sizeof problem);
    if (!measures->fire)
        return host->fail(host, SB_FAIL, "fire: %s", problem);
    while ((term = host->filter_term(measures->fire, measures->count))) {
        if (measures->count == MOST_TERMS)
            return host->fail(host, SB_FAIL, "fire: more than %d comparisons", MOST_TERMS);
        bool is_money = term->field && host->field_kind(host, term->field) == SB_VALUE_MONEY;
        size_t needed = term->field ? FIELD_COUNTERS : term->filter != NULL;

        measures->at[measures->count++] =
            (struct measure){term, needed ? measures->counter_count : COUNTER_EVENTS, is_money};
        measures->counter_count += needed;
    }
    return SB_OK;
}

void measures_clear(const sb_host *host, struct measures *measures)
{
    host->filter_free(measures->fire);
}

void measures_describe_counters(GString *out, const struct measures *measures)
{
    for (size_t i = 0; i < measures->count; i++) {
        const sb_term *term = measures->at[i].term;

        if (term->filter || term->field)
            g_string_append_printf(out, "%s %a\n", term->text.ptr, is_rank(term) ? term->bound : 0);
    }
}

static signed_total in_units(sb_value value)
{
    if (value.kind == SB_VALUE_MONEY)
        return value.integer;
    double number = CLAMP(value.number, -LARGEST_VALUE, LARGEST_VALUE);
    int64_t whole = (int64_t)number;

    return (signed_total)whole * SB_PICO_PER_USD +
           llround((number - (double)whole) * SB_PICO_PER_USD);
}

static void sample_value(const sb_term *term, sb_value value, uint64_t *counters)
{
    if (value.kind < SB_VALUE_BOOL || value.kind > SB_VALUE_MONEY)
        return;
    counters[VALUES] = 1;
    if (is_rank(term)) {
        counters[REACHING] = value.number >= term->bound;
        counters[PASSING] = value.number > term->bound;
        return;
    }
    signed_total units = in_units(value);
    counters[SUM_HIGH] = (uint64_t)(units >> LOW_BITS);
    counters[SUM_LOW] = (uint32_t)units;
}

void measures_sample(const sb_host *host, const struct measures *measures, const sb_event *event,
                     struct counters *sample)
{
    memset(sample->at, 0, measures->counter_count * sizeof *sample->at);
    sample->at[COUNTER_EVENTS] = 1;
    for (size_t i = 0; i < measures->count; i++) {
        const sb_term *term = measures->at[i].term;
        uint64_t *counters = sample->at + measures->at[i].first_counter;

        if (term->filter)
            *counters = (uint64_t)host->filter_matches(term->filter, event);
        else if (term->field)
            sample_value(term, host->get(host, term->field, event), counters);
    }
}

static int64_t count_of(uint64_t counter)
{
    return MAX((int64_t)counter, 0);
}

static double sum_over(const uint64_t *counters, int64_t divisor)
{
    signed_total units = (signed_total)(int64_t)counters[SUM_HIGH] * (INT64_C(1) << LOW_BITS) +
                         (int64_t)counters[SUM_LOW];

    return (double)units / ((double)divisor * SB_PICO_PER_USD);
}

/* A number on the same side of the bound as the value of that rank. p95 is the nearest rank. */
static double side_of_bound(const sb_term *term, const uint64_t *counters)
{
    int64_t above_rank = term->function == P95 ? count_of(counters[VALUES]) / 20 : 0;

    if (count_of(counters[PASSING]) > above_rank)
        return INFINITY;
    return count_of(counters[REACHING]) > above_rank ? term->bound : -INFINITY;
}

/* NAN if the window has nothing to make it of. */
static double figure_of(const struct measure *measure, const struct counters *totals)
{
    const uint64_t *counters = totals->at + measure->first_counter;
    int64_t events = count_of(totals->at[COUNTER_EVENTS]);
    int64_t own = count_of(counters[VALUES]);

    switch (measure->term->function) {
    case COUNT:
        return (double)own;
    case SHARE:
        return events ? (double)own / (double)events : NAN;
    case SUM:
        return sum_over(counters, 1);
    case AVG:
        return own ? sum_over(counters, own) : NAN;
    default:
        return own ? side_of_bound(measure->term, counters) : NAN;
    }
}

bool measures_hold(const sb_host *host, const struct measures *measures,
                   const struct counters *totals)
{
    for (size_t i = 0; i < measures->count; i++) {
        sb_value *value = &measures->at[i].term->value;

        value->number = figure_of(&measures->at[i], totals);
        value->kind = isnan(value->number) ? SB_VALUE_NULL : SB_VALUE_NUMBER;
    }
    return measures->fire && host->filter_matches(measures->fire, NULL);
}

static void say_number(GString *out, const struct measure *measure, double number)
{
    bool is_dollars = measure->is_money && fabs(number) >= 1;

    sb_text_puts(out, measure->is_money ? "$" : "");
    if (is_dollars)
        g_string_append_printf(out, "%.2f", number);
    else
        g_string_append_printf(out, fabs(number) >= 1000 ? "%.0f" : "%.4g", number);
}

static void say_figure(GString *out, const struct measure *measure, const struct counters *totals)
{
    const sb_term *term = measure->term;
    const uint64_t *counters = totals->at + measure->first_counter;
    double figure = figure_of(measure, totals);

    g_string_append_printf(out, "%s is ", term->text.ptr);
    if (isnan(figure)) {
        sb_text_puts(out, "unknown");
    } else if (term->function == SHARE) {
        g_string_append_printf(out, "%.3g%%", 100 * figure);
    } else if (is_rank(term) && isinf(figure)) {
        sb_text_puts(out, figure > 0 ? "above " : "below ");
        say_number(out, measure, term->bound);
        g_string_append_printf(out, " (%" PRId64 " of %" PRId64 " above)",
                               count_of(counters[PASSING]), count_of(counters[VALUES]));
    } else if (term->field && field_is_private(term->field_name.ptr)) {
        sb_text_puts(out, "not shown");
    } else {
        say_number(out, measure, figure);
    }
}

void measures_say(GString *out, const struct measures *measures, const struct counters *totals)
{
    for (size_t i = 0; i < measures->count; i++) {
        sb_text_puts(out, i ? ", " : "");
        say_figure(out, &measures->at[i], totals);
    }
}
