#include "price/schedule.h"

#include "event/usage.h"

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

bool schedule_same_word(sb_str word, sb_str other)
{
    return word.len == other.len && word.len > 0 &&
           g_ascii_strncasecmp(word.ptr, other.ptr, word.len) == 0;
}

/* A bit for each of the call's conditions that meets `needed`. */
static uint32_t conditions_meeting(const struct conditions *conditions, const sb_label *needed)
{
    uint32_t found = 0;

    for (uint32_t i = 0; i < conditions->count; i++) {
        const struct condition *condition = &conditions->of[i];

        if (schedule_same_word(condition->label.value, needed->value) &&
            (condition->is_tier || schedule_same_word(condition->label.name, needed->name)))
            found |= 1U << i;
    }
    return found;
}

static bool meet_variant(struct conditions *conditions, const struct period *variant)
{
    uint32_t used = 0;

    for (uint32_t i = 0; i < variant->when_count; i++) {
        uint32_t found = conditions_meeting(conditions, &variant->when[i]);

        if (!found)
            return false;
        used |= found;
    }
    for (uint32_t i = 0; i < conditions->count; i++)
        conditions->of[i].is_settled |= used >> i & 1;
    return true;
}

void schedule_add_variants(const struct model *model, struct conditions *conditions, int64_t ts_ns,
                           struct rates *rates)
{
    for (uint32_t i = 0; i < model->variant_count; i++) {
        const struct period *variant = &model->variants[i];

        if (period_holds(variant, ts_ns) && meet_variant(conditions, variant))
            rates_fill(rates, &variant->rates);
    }
}

bool schedule_is_standard(sb_label condition)
{
    static const char *const words[] = {
        USAGE_NONE,  "default",     "standard",
        "auto",      "global",      "not_available",
        "on_demand", "unspecified", "traffic_type_unspecified",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (schedule_same_word(condition.value, sb_str_of(words[i])))
            return true;
    }
    /* Perplexity's default. It leaves token rates alone; quirks.c deals with the fee. */
    return schedule_same_word(condition.name, sb_str_of("search_context_size")) &&
           schedule_same_word(condition.value, sb_str_of("low"));
}
