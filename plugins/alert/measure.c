/* Sums are in units of 10^-12, so money is exact and an amendment takes out just what was put in.
 *
 * `max` and `p95` keep no values. To compare either with a bound, it is enough to
 * count the values that reach the bound and those that pass it. For the message, two peaks hold
 * the largest value and the least that passes. */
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

/* The peaks of `max` and `p95`. */
enum {
    LARGEST,
    LEAST_PASSING,
    RANK_PEAKS
};

enum {
    LOW_BITS = 32,
    LONGEST_PROBLEM = 1024,
};

static const double LARGEST_VALUE = 1e15;
static const uint64_t SIGN_BIT = UINT64_C(1) << 63;

static bool is_rank(const sb_term *term)
{
    return term->function == MAXIMUM || term->function == P95;
}

static void add_peaks(struct measures *measures)
{
    for (size_t i = 0; i < measures->count; i++) {
        if (!is_rank(measures->at[i].term))
            continue;
        measures->at[i].first_peak = measures->counter_count;
        measures->counter_count += RANK_PEAKS;
        measures->peak_count += RANK_PEAKS;
    }
}

/* The bits of a number, changed so that they are in its order. The last one is lost. */
static uint64_t peak_of(double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    bits &= ~UINT64_C(1);
    return bits & SIGN_BIT ? ~bits - 1 : bits | SIGN_BIT;
}

/* NAN if it is not known. */
static double number_of(uint64_t peak)
{
    uint64_t bits = peak & SIGN_BIT ? peak & ~SIGN_BIT : ~(peak + 1);
    double number;

    memcpy(&number, &bits, sizeof number);
    return peak == 0 || peak % 2 ? NAN : number;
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
            (struct measure){term, needed ? measures->counter_count : COUNTER_EVENTS, 0, is_money};
        measures->counter_count += needed;
    }
    add_peaks(measures);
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

static void sample_value(const struct measure *measure, sb_value value, struct counters *sample)
{
    const sb_term *term = measure->term;
    uint64_t *counters = sample->at + measure->first_counter;
    uint64_t *peaks = sample->at + measure->first_peak;

    if (value.kind < SB_VALUE_BOOL || value.kind > SB_VALUE_MONEY)
        return;
    counters[VALUES] = 1;
    if (is_rank(term)) {
        counters[REACHING] = value.number >= term->bound;
        counters[PASSING] = value.number > term->bound;
        peaks[LARGEST] = peak_of(value.number);
        peaks[LEAST_PASSING] = counters[PASSING] ? peak_of(-value.number) : 0;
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
            sample_value(&measures->at[i], host->get(host, term->field, event), sample);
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

/* p95 is the nearest rank. */
static int64_t count_above_rank(const sb_term *term, const uint64_t *counters)
{
    return term->function == P95 ? count_of(counters[VALUES]) / 20 : 0;
}

/* A number on the same side of the bound as the value of that rank. */
static double side_of_bound(const sb_term *term, const uint64_t *counters)
{
    int64_t above_rank = count_above_rank(term, counters);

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

/* A p95 that has only just passed the bound is the least value that does. */
static void say_rank(GString *out, const struct measure *measure, const struct counters *totals,
                     double side)
{
    const uint64_t *counters = totals->at + measure->first_counter;
    int64_t above_rank = count_above_rank(measure->term, counters);
    double high = number_of(totals->at[measure->first_peak + LARGEST]);
    double low = side > 0 ? -number_of(totals->at[measure->first_peak + LEAST_PASSING]) : NAN;

    if (above_rank == 0)
        low = high;
    else if (count_of(counters[PASSING]) == above_rank + 1)
        high = low;
    if (isnan(low) || isnan(high) || field_is_private(measure->term->field_name.ptr)) {
        sb_text_puts(out, side > 0 ? "above " : "below ");
        say_number(out, measure, measure->term->bound);
    } else if (low < high) {
        sb_text_puts(out, "between ");
        say_number(out, measure, low);
        sb_text_puts(out, " and ");
        say_number(out, measure, high);
    } else {
        say_number(out, measure, high);
    }
    g_string_append_printf(out, " (%" PRId64 " of %" PRId64 " above ", count_of(counters[PASSING]),
                           count_of(counters[VALUES]));
    say_number(out, measure, measure->term->bound);
    sb_text_puts(out, ")");
}

static void say_figure(GString *out, const struct measure *measure, const struct counters *totals)
{
    const sb_term *term = measure->term;
    double figure = figure_of(measure, totals);

    g_string_append_printf(out, "%s is ", term->text.ptr);
    if (isnan(figure)) {
        sb_text_puts(out, "unknown");
    } else if (term->function == SHARE) {
        g_string_append_printf(out, "%.3g%%", 100 * figure);
    } else if (is_rank(term) && isinf(figure)) {
        say_rank(out, measure, totals, figure);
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
