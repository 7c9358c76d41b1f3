#include "price/schedule.h"

enum {
    DAY_OF_FIRST_MONDAY = 4,
    DAY_OF_DEEPSEEK_PEAKS = 20682, /* 2026-08-17 */
};

static bool period_holds(const struct period *period, int64_t ts_ns)
{
    if (!period->is_daily)
        return ts_ns >= period->since;

    int64_t time = ts_ns % SCHEDULE_DAY_NS;
    if (period->day_end < period->day_start)
        return time >= period->day_start || time < period->day_end;
    return time >= period->day_start && time < period->day_end;
}

const struct period *schedule_period(const struct model *model, int64_t ts_ns)
{
    const struct period *period = &model->periods[model->period_count - 1];

    while (period > model->periods && !period_holds(period, ts_ns))
        period--;
    return period;
}

/* DeepSeek V4's peak hours have a first day and leave out weekends. The format can say neither. */
bool schedule_in_doubt(const struct model *model, const struct period *period, int64_t ts_ns)
{
    if (!period->is_daily || !(g_str_has_prefix(model->id, "deepseek-v4") ||
                               g_str_has_prefix(model->id, "deepseek-flash")))
        return false;

    int64_t day = ts_ns / SCHEDULE_DAY_NS;
    return day < DAY_OF_DEEPSEEK_PEAKS || (day - DAY_OF_FIRST_MONDAY) % 7 >= 5;
}

bool schedule_same_tier(sb_str tier, sb_str other)
{
    return tier.len == other.len && tier.len > 0 &&
           g_ascii_strncasecmp(tier.ptr, other.ptr, tier.len) == 0;
}

bool schedule_add_variants(const struct model *model, sb_str tier, int64_t ts_ns,
                           struct rates *rates)
{
    bool found = false;

    for (uint32_t i = 0; i < model->variant_count; i++) {
        const struct period *variant = &model->variants[i];
        bool is_for_tier = schedule_same_tier(tier, variant->tier);

        if ((is_for_tier || !variant->tier.ptr) && !variant->needs_more &&
            period_holds(variant, ts_ns)) {
            rates_fill(rates, &variant->rates);
            found |= is_for_tier;
        }
    }
    return found;
}

bool schedule_is_standard(sb_str tier)
{
    static const char *const words[] = {"default",   "standard",    "auto",
                                        "on_demand", "unspecified", "traffic_type_unspecified"};

    for (size_t i = 0; tier.len > 0 && i < G_N_ELEMENTS(words); i++) {
        if (schedule_same_tier(tier, sb_str_of(words[i])))
            return true;
    }
    return tier.len == 0;
}
