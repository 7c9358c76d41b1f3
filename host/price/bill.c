#include "price/bill.h"

#include "price/breakdown.h"
#include "price/counts.h"

#include <glib.h>

enum {
    MILLION = 1000000
};

/* Far past what an event can hold, with room to add up every unit. */
static const sb_total LARGEST_CHARGE = (sb_total)1 << 100;

struct bill {
    const struct terms *terms;
    int64_t all_input;   /* Picks the tier of every rate. */
    sb_total for_tokens; /* These two are in millionths of a picodollar. */
    sb_total for_the_rest;
    bool has_charge;
    struct cost cost; /* Holds the first doubt. */
};

/* A unit that is billed apart from those that include it. */
struct line {
    const struct unit *unit;
    const struct rate *rate; /* NULL if there is none. */
    struct bounds amount;    /* With its parts. */
    sb_total own;            /* Without the parts that have lines of their own. */
};

struct lines {
    struct line of[MOST_UNITS];
    uint32_t count;
};

/* `millionths` is of the rate's unit. */
static sb_total charge_for(sb_total millionths, const struct rate *rate, int64_t all_input)
{
    sb_total product;

    if (__builtin_mul_overflow(millionths, (uint64_t)rate_price(rate, all_input), &product))
        return LARGEST_CHARGE;
    return product / (uint64_t)rate->unit->per;
}

static inline void add_charge(struct bill *bill, const struct unit *unit, sb_total charge)
{
    if (unit->is_tokens)
        bill->for_tokens += MIN(charge, LARGEST_CHARGE);
    else
        bill->for_the_rest += MIN(charge, LARGEST_CHARGE);
    bill->has_charge = true;
}

static void lack_rate(struct bill *bill, sb_str name)
{
    if (bill->terms->rates->is_free)
        bill->has_charge = true;
    else
        cost_doubt_for(&bill->cost, COST_NO_RATE, name);
}

/* `named` is the unit that a user would give a rate to. */
static inline void bill_count(struct bill *bill, int64_t count, enum core_unit core,
                              enum core_unit named)
{
    if (count <= 0)
        return;
    const struct units *units = bill->terms->units;
    const struct rate *rate = rates_covering(bill->terms->rates, units->core[core]);

    if (!rate)
        lack_rate(bill, units->core[named]->name);
    else if (rate->unit->per == MILLION) /* Saves a division. */
        add_charge(bill, rate->unit,
                   (sb_total)(uint64_t)count * (uint64_t)rate_price(rate, bill->all_input));
    else
        add_charge(bill, rate->unit, charge_for((sb_total)count * MILLION, rate, bill->all_input));
}

/* Most usages have only these counts, which need no taking apart. */
static void bill_fields(struct bill *bill, const sb_usage *usage)
{
    int64_t writes_1h = MIN(usage->cache_write_1h_tokens, usage->cache_write_tokens);
    int64_t reasoning = MIN(usage->reasoning_tokens, usage->output_tokens);

    bill_count(bill, usage->input_tokens, UNIT_INPUT, UNIT_INPUT);
    bill_count(bill, usage->cache_read_tokens, UNIT_CACHE_READ, UNIT_CACHE_READ);
    bill_count(bill, usage->cache_write_tokens - writes_1h, UNIT_CACHE_WRITE_5M, UNIT_CACHE_WRITE);
    bill_count(bill, writes_1h, UNIT_CACHE_WRITE_1H, UNIT_CACHE_WRITE_1H);
    bill_count(bill, usage->output_tokens - reasoning, UNIT_OUTPUT, UNIT_OUTPUT);
    bill_count(bill, reasoning, UNIT_REASONING, UNIT_REASONING);
    bill_count(bill, usage->web_searches, UNIT_SEARCHES, UNIT_SEARCHES);
}

/* Returns whether the line is new, and may have something to bill. */
static bool add_line(struct lines *lines, const struct counts *counts, const struct unit *unit,
                     const struct rate *rate)
{
    for (uint32_t i = 0; i < lines->count; i++) {
        if (lines->of[i].unit->dimensions == unit->dimensions)
            return false;
    }
    struct bounds amount = counts_of(counts, unit);
    if (amount.most > 0)
        lines->of[lines->count++] = (struct line){unit, rate, amount};
    return amount.most > 0;
}

/* What falls under two rates, and has none of its own, is guessed to cost the lower. */
static void add_crossings(struct bill *bill, struct lines *lines, const struct counts *counts)
{
    for (const struct line *a = lines->of; a < lines->of + lines->count; a++) {
        for (const struct line *b = lines->of; b < a; b++) {
            if (!units_cross(a->unit, b->unit))
                continue;
            const struct unit *both = units_find_dimensions(
                bill->terms->units, a->unit->dimensions | b->unit->dimensions);
            const struct rate *lower = a->rate->base < b->rate->base ? a->rate : b->rate;

            if (!both)
                cost_doubt_for(&bill->cost, COST_MISSING_COUNT, a->unit->name);
            else if (add_line(lines, counts, both, lower))
                cost_doubt_for(&bill->cost, COST_NO_RATE, both->name);
        }
    }
}

static int deepest_first(const void *a, const void *b)
{
    return ((const struct line *)b)->unit->depth - ((const struct line *)a)->unit->depth;
}

/* The lines before this one are deeper, and billed. */
static void bill_line(struct bill *bill, const struct lines *lines, struct line *line)
{
    sb_total parts = 0;

    for (const struct line *part = lines->of; part < line; part++) {
        if (unit_includes(line->unit, part->unit))
            parts += part->own;
    }
    if (line->amount.least < line->amount.most)
        cost_doubt_for(&bill->cost, COST_MISSING_COUNT, line->unit->name);
    if (line->rate && parts > line->amount.least)
        cost_doubt_for(&bill->cost, COST_CONTRADICTION, line->unit->name);
    line->own = line->amount.least - MIN(parts, line->amount.least);
    if (line->own > 0 && line->rate)
        add_charge(bill, line->unit, charge_for(line->own, line->rate, bill->all_input));
    else if (line->own > 0)
        lack_rate(bill, line->unit->name);
}

static void lengthen_audio(struct counts *counts, int64_t least_seconds)
{
    for (struct count *count = counts->of; count < counts->of + counts->count; count++) {
        if (g_str_has_suffix(count->unit->name.ptr, "audio_seconds"))
            count->millionths = MAX(count->millionths, (sb_total)least_seconds * MILLION);
    }
}

/* Some frameworks also count the characters of the text that is billed as tokens. */
static bool restates_input(const struct bill *bill, const struct unit *unit)
{
    return bill->all_input > 0 && sb_str_equal(unit->name, sb_str_of("input_characters"));
}

G_GNUC_NO_INLINE static void bill_units(struct bill *bill, const sb_usage *usage)
{
    const struct rates *rates = bill->terms->rates;
    struct counts counts;
    struct lines lines;

    counts_read(&counts, bill->terms->units, usage);
    if (bill->terms->least_seconds)
        lengthen_audio(&counts, bill->terms->least_seconds);
    lines.count = 0;
    for (uint32_t i = 0; i < rates->count; i++)
        add_line(&lines, &counts, rates->of[i].unit, &rates->of[i]);
    add_crossings(bill, &lines, &counts);
    for (uint32_t i = 0; i < counts.count; i++) {
        if (!rates_covering(rates, counts.of[i].unit) && !restates_input(bill, counts.of[i].unit))
            add_line(&lines, &counts, counts.of[i].unit, NULL);
    }
    qsort(lines.of, lines.count, sizeof *lines.of, deepest_first);
    for (uint32_t i = 0; i < lines.count; i++)
        bill_line(bill, &lines, &lines.of[i]);
    if (counts.unknown.ptr)
        cost_doubt_for(&bill->cost, COST_UNKNOWN_COUNT, counts.unknown);
}

/* No count had a rate. That is a cost of 0 only if there were no tokens, and tokens are billed. */
static struct cost cost_without_charge(const struct bill *bill)
{
    const struct rates *rates = bill->terms->rates;
    bool bills_tokens = rates->is_free;

    if (bill->cost.reason != COST_SURE)
        return cost_unpriced(bill->cost.reason, bill->cost.subject);
    for (uint32_t i = 0; i < rates->count; i++)
        bills_tokens |= rates->of[i].unit->is_tokens;
    if (bills_tokens)
        return bill->cost;
    if (rates->count == 0)
        return cost_unpriced(COST_NO_RATE, bill->terms->units->core[UNIT_INPUT]->name);
    return cost_unpriced(COST_MISSING_COUNT, rates->of[rates->count - 1].unit->name);
}

struct cost bill_usage(const struct terms *terms, const sb_usage *usage)
{
    struct bill bill = {
        .terms = terms,
        .all_input = usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens,
        .cost.source = SB_COST_COMPUTED,
    };

    if (usage->unit_count)
        bill_units(&bill, usage);
    else
        bill_fields(&bill, usage);
    if (rates_find(terms->rates, terms->units->core[UNIT_REQUESTS]))
        bill_count(&bill, 1, UNIT_REQUESTS, UNIT_REQUESTS);
    if (!bill.has_charge)
        return cost_without_charge(&bill);
    const struct unit *missing = breakdown_missing(terms, usage);
    if (missing)
        cost_doubt_for(&bill.cost, COST_MISSING_COUNT, missing->name);
    if (terms->token_surcharge)
        bill.for_tokens += bill.for_tokens * (unsigned)terms->token_surcharge / 100;
    cost_set_quotient(&bill.cost, bill.for_tokens + bill.for_the_rest, MILLION);
    return bill.cost;
}
