#include "price/quirks.h"

#include "price/schedule.h"

enum {
    GROQ_LEAST_SECONDS = 10,
    ANTHROPIC_US_SURCHARGE = 10,
    DAY_OF_FIRST_MONDAY = 4,
    DAY_OF_DEEPSEEK_PEAKS = 20682, /* 2026-08-17 */
};

/* Anthropic's surcharge began with the 4.6 models. */
static bool is_before_claude_4_6(const char *id)
{
    return g_str_has_prefix(id, "claude-v") || g_str_has_prefix(id, "claude-2") ||
           g_str_has_prefix(id, "claude-3") || g_str_has_suffix(id, "-4-0") ||
           g_str_has_suffix(id, "-4-1") || g_str_has_suffix(id, "-4-5");
}

/* The unit of a model's own medium. The gpt-image models are left out, since `output` is their
 * rate for images where the file has no other. */
static const struct unit *medium_of(const char *id, const struct units *units)
{
    if (strstr(id, "gpt-") && strstr(id, "-audio"))
        return units_find(units, sb_str_of("output_audio_tokens"));
    if ((strstr(id, "gemini-") || strstr(id, "gpt-5")) && strstr(id, "-image"))
        return units_find(units, sb_str_of("output_image_tokens"));
    return NULL;
}

static bool has_rate(const struct model *model, const struct unit *unit)
{
    return !model->is_unreadable &&
           rates_find(&model->periods[model->period_count - 1].rates, unit);
}

struct quirks quirks_of(const struct match *match, const struct units *units)
{
    struct quirks quirks = {0};

    if (!match->model)
        return quirks;
    const char *id = match->model->id;
    if (g_str_equal(match->provider->id, "groq") && g_str_has_prefix(id, "whisper-large-v3"))
        quirks.least_seconds = GROQ_LEAST_SECONDS;
    quirks.knows_us_rate = g_str_equal(match->provider->id, "anthropic");
    if (quirks.knows_us_rate && !is_before_claude_4_6(id))
        quirks.us_surcharge = ANTHROPIC_US_SURCHARGE;
    quirks.peaks_on_weekdays =
        g_str_has_prefix(id, "deepseek-v4") || g_str_has_prefix(id, "deepseek-flash");
    quirks.input_is_text = strstr(id, "gemini-") && strstr(id, "-flash") && !strstr(id, "live");

    const struct unit *medium = medium_of(id, units);
    if (medium && !has_rate(match->model, medium))
        quirks.lacks_rate = medium;
    /* Perplexity's fee depends on how much it searched. */
    if (g_str_equal(match->provider->id, "perplexity") &&
        has_rate(match->model, units->core[UNIT_REQUESTS]))
        quirks.varies = units->core[UNIT_REQUESTS];
    return quirks;
}

/* DeepSeek V4's peak hours have a first day and leave out weekends. */
bool quirks_doubt_period(const struct quirks *quirks, const struct period *period, int64_t ts_ns)
{
    if (!quirks->peaks_on_weekdays || !period->is_daily)
        return false;

    int64_t day = ts_ns / SCHEDULE_DAY_NS;
    return day < DAY_OF_DEEPSEEK_PEAKS || (day - DAY_OF_FIRST_MONDAY) % 7 >= 5;
}
