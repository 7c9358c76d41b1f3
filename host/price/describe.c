#include "price/describe.h"

#include "common/clock.h"
#include "price/date.h"
#include "price/prices.h"
#include "price/schedule.h"

#include <inttypes.h>

static void append_price(GString *out, int64_t picousd)
{
    char text[SB_FORMAT_MAX];

    g_string_append_c(out, '$');
    g_string_append_len(out, text, sb_format_usd(text, (uint64_t)picousd, 2) - text);
}

static int widest_first(const void *a, const void *b)
{
    const struct unit *unit = ((const struct rate *)a)->unit;
    const struct unit *other = ((const struct rate *)b)->unit;

    if (unit->is_tokens != other->is_tokens)
        return other->is_tokens - unit->is_tokens;
    if (unit->depth != other->depth)
        return unit->depth - other->depth;
    return strcmp(unit->name.ptr, other->name.ptr);
}

static void append_rate(GString *out, const struct rate *rate)
{
    sb_str key = unit_config_key(rate->unit);

    g_string_append_printf(out, "%.*s ", (int)key.len, key.ptr);
    append_price(out, rate->base);
    for (const struct tier *tier = rate->tiers; tier && tier->start >= 0; tier++) {
        g_string_append(out, " (");
        append_price(out, tier->price);
        g_string_append_printf(out, " above %" PRId64 ")", tier->start);
    }
}

void describe_rates(GString *out, const struct rates *rates)
{
    struct rate sorted[MOST_UNITS];

    for (uint32_t i = 0; i < rates->count; i++)
        sorted[i] = rates->of[i];
    qsort(sorted, rates->count, sizeof *sorted, widest_first);
    for (uint32_t i = 0; i < rates->count; i++)
        append_rate(g_string_append(out, i ? ", " : ""), &sorted[i]);
    if (rates->count == 0)
        g_string_append(out, rates->is_free ? "free" : "no rates");
    g_string_append_c(out, '\n');
}

static void append_time_of_day(GString *out, const char *before, int64_t ns)
{
    int64_t minutes = ns / NS_PER_SECOND / 60;

    g_string_append_printf(out, "%s%02" PRId64 ":%02" PRId64, before, minutes / 60, minutes % 60);
}

static void describe_period(GString *out, const struct period *period)
{
    g_string_append(out, period->when_count ? "  " : "  standard");
    for (uint32_t i = 0; i < period->when_count; i++)
        g_string_append_printf(out, "%s%s=%s", i ? " and " : "", period->when[i].name.ptr,
                               period->when[i].value.ptr);
    if (period->since)
        g_string_append_printf(out, " from %s", price_date_text(period->since).text);
    if (period->is_daily) {
        append_time_of_day(out, " from ", period->day_start);
        append_time_of_day(out, " to ", period->day_end);
        g_string_append(out, " UTC");
    }
    describe_rates(g_string_append(out, ": "), &period->rates);
}

void describe_model(GString *out, const struct model *model)
{
    if (model->is_unreadable) {
        g_string_append(out, "  its entry needs a newer signalbus\n");
        return;
    }
    for (uint32_t i = 0; i < model->period_count; i++)
        describe_period(out, &model->periods[i]);
    for (uint32_t i = 0; i < model->variant_count; i++)
        describe_period(out, &model->variants[i]);
}

void describe_prices(GString *out, const struct prices *prices)
{
    static const char *const origins[] = {
        [PRICE_FILE_BUNDLED] = "bundled with signalbus",
        [PRICE_FILE_INSTALLED] = "installed by `signalbus prices update`",
        [PRICE_FILE_CONFIGURED] = "named in [prices]",
    };
    const struct table *table = prices->table;
    int64_t days = MAX(clock_wall_ns() - table->date_ns, 0) / SCHEDULE_DAY_NS;
    uint32_t models = 0;

    for (uint32_t i = 0; i < table->provider_count; i++)
        models += table->providers[i].model_count;
    g_string_append_printf(out,
                           "Source:  %s\nDate:    %s (%d day%s ago)\nFile:    %s (%s)\n"
                           "Holds:   %u models from %u providers, in %u units\n"
                           "Yours:   %u [price NAME] section%s\n",
                           prices_source(prices), price_date_text(table->date_ns).text, (int)days,
                           days == 1 ? "" : "s", prices->path, origins[prices->origin], models,
                           table->provider_count, table->units.count, prices->overrides->len,
                           prices->overrides->len == 1 ? "" : "s");
}

void describe_units(GString *out, const struct units *units)
{
    g_string_append_printf(out, "%-33s %s\n", "Key in [price NAME]", "Dollars for");
    for (const struct unit *unit = units->of; unit < units->of + units->count; unit++) {
        sb_str key = unit_config_key(unit);

        g_string_append_printf(out, "%-33.*s %" PRId64 " %s\n", (int)key.len, key.ptr, unit->per,
                               unit->name.ptr);
    }
}
