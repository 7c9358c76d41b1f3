#include "price/breakdown.h"

#include "event/usage.h"

/* The rate that the unit would cost if it had none of its own, or NULL. */
static const struct rate *wider_rate(const struct rates *rates, const struct rate *rate)
{
    for (const struct rate *wider = rate + 1; wider < rates->of + rates->count; wider++) {
        if (unit_includes(wider->unit, rate->unit))
            return wider;
    }
    return NULL;
}

static bool is_in_doubt(const struct terms *terms, const sb_usage *usage, const struct unit *whole)
{
    if (whole == terms->units->core[UNIT_INPUT])
        return usage_all_input(usage) > 0 && !terms->input_is_text;
    if (whole == terms->units->core[UNIT_OUTPUT])
        return usage->output_tokens > usage->reasoning_tokens;
    return usage_unit(usage, whole->name) > 0;
}

/* A producer that counts the part, or another of its kind, leaves out only what there is none of.
 */
static bool is_broken_down(const struct units *units, const sb_usage *usage,
                           const struct unit *whole, const struct unit *part)
{
    if (sb_str_equal(usage_condition(usage, part->name), sb_str_of(USAGE_NONE)))
        return true;
    for (size_t i = 0; i < usage->unit_count; i++) {
        const struct unit *counted = units_find(units, usage->units[i].name);

        if (counted && unit_includes(whole, counted) &&
            (unit_includes(part, counted) || units_are_disjoint(part, counted)))
            return true;
    }
    return false;
}

const struct unit *breakdown_missing(const struct terms *terms, const sb_usage *usage)
{
    const struct rates *rates = terms->rates;
    const struct rate *dearest = NULL;

    for (const struct rate *rate = rates->of; rate < rates->of + rates->count; rate++) {
        const struct rate *wider = rate->unit->may_go_uncounted ? wider_rate(rates, rate) : NULL;

        if (!wider || rate->base <= wider->base || (dearest && rate->base <= dearest->base))
            continue;
        if (is_in_doubt(terms, usage, wider->unit) &&
            !is_broken_down(terms->units, usage, wider->unit, rate->unit))
            dearest = rate;
    }
    return dearest ? dearest->unit : NULL;
}
