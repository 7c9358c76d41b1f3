/* Reads one model's rates from the price file, with the times and tiers that they hold for. */
#include "common/decimal.h"
#include "common/timestamp.h"
#include "price/date.h"
#include "price/reading.h"
#include "price/schedule.h"

/* `value` is NULL if `object` lacks it. */
static bool read_price(struct reading *reading, const struct json *object, const struct json *value,
                       const char *key, int64_t *price)
{
    struct decimal number;

    if (value && decimal_parse(json_text(reading->json, value), &number) && !number.negative &&
        decimal_scale(number, DECIMAL_PICO, price))
        return true;
    return reading_refuse(reading, (value ? value : object)->text,
                          "%s: expected a number of dollars from 0 to 9 million", key);
}

static bool read_tier(struct reading *reading, const struct json *object, const char *key,
                      struct tier *tier)
{
    const struct json *start = reading_member(reading, object, "start");

    if (!start || !decimal_to_int(json_text(reading->json, start), &tier->start) || tier->start < 0)
        return reading_refuse(reading, object->text,
                              "%s: expected a tier with a whole \"start\" of 0 or more", key);
    return read_price(reading, object, reading_member(reading, object, "price"), key, &tier->price);
}

static bool read_rate(struct reading *reading, const struct json *value, struct rate *rate)
{
    const char *key = rate->unit->price_key.ptr;

    if (value->kind != JSON_OBJECT)
        return read_price(reading, value, value, key, &rate->base);

    const struct json *list = reading_member(reading, value, "tiers");
    if (!read_price(reading, value, reading_member(reading, value, "base"), key, &rate->base) ||
        !reading_expect(reading, value, list, "tiers", JSON_ARRAY))
        return false;
    struct tier *tier = reading_alloc(reading, reading_count(list) + 1, sizeof *tier);
    rate->tiers = tier;
    JSON_FOR_EACH_ITEM (item, list) {
        if (!read_tier(reading, item, key, tier++))
            return false;
    }
    tier->start = -1;
    return true;
}

static bool read_rates(struct reading *reading, const struct json *owner, struct rates *rates,
                       bool is_variant)
{
    const struct json *object = reading_member(reading, owner, "prices");

    if (!reading_expect(reading, owner, object, "prices", JSON_OBJECT))
        return false;
    rates->is_free = object->span == 1 && !is_variant;
    rates->of = reading_alloc(reading, MIN(object->span / 2, MOST_UNITS), sizeof *rates->of);
    JSON_FOR_EACH_MEMBER (member, object) {
        sb_str key = json_text(reading->json, member);
        struct rate rate = {units_find_price_key(&reading->table->units, key)};

        if (member[1].kind == JSON_NULL)
            continue;
        if (!rate.unit) {
            reading_ignore(reading, member, "a rate for a unit that is not defined");
            continue;
        }
        if (!read_rate(reading, member + 1, &rate))
            return false;
        rates_add(rates, rate);
    }
    return true;
}

bool read_date(struct reading *reading, const struct json *value, int64_t *ns)
{
    return price_parse_date(json_text(reading->json, value), ns) ||
           reading_refuse(reading, value->text, "expected a date such as 2027-01-31");
}

static bool read_time_of_day(struct reading *reading, const struct json *value, int64_t *ns)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    sb_str text = json_text(reading->json, value);
    g_autofree char *whole = g_strdup_printf("2000-01-01T%.*s", (int)text.len, text.ptr);

    if (!timestamp_parse(sb_str_of(whole), utc, ns))
        return reading_refuse(reading, value->text, "expected a time such as 16:30:00Z");
    *ns %= SCHEDULE_DAY_NS;
    return true;
}

static bool read_constraint(struct reading *reading, const struct json *owner,
                            struct period *period)
{
    const struct json *object = reading_member(reading, owner, "constraint");

    if (!object)
        return true;
    const struct json *date = reading_member(reading, object, "start_date");
    const struct json *start = reading_member(reading, object, "start_time");
    const struct json *end = reading_member(reading, object, "end_time");

    if (!reading_expect(reading, owner, object, "constraint", JSON_OBJECT))
        return false;
    if (date && object->span == 3)
        return read_date(reading, date, &period->since);
    if (!start || !end || object->span != 5)
        return reading_mark_unreadable(reading, object, "an unknown kind of constraint");
    period->is_daily = true;
    return read_time_of_day(reading, start, &period->day_start) &&
           read_time_of_day(reading, end, &period->day_end);
}

static bool read_when(struct reading *reading, const struct json *owner, struct period *variant)
{
    const struct json *object = reading_member(reading, owner, "when");

    if (!reading_expect(reading, owner, object, "when", JSON_OBJECT))
        return false;
    reading->model->always_varies |= object->span == 1;
    variant->when = reading_alloc(reading, object->span / 2, sizeof *variant->when);
    JSON_FOR_EACH_MEMBER (member, object) {
        if (!json_is_string(member + 1))
            return reading_mark_unreadable(reading, member, "an unknown kind of condition");
        sb_label *condition = &variant->when[variant->when_count++];
        condition->name = reading_keep(reading, member, true);
        condition->value = reading_keep(reading, member + 1, true);
    }
    return true;
}

static bool read_periods(struct reading *reading, const struct json *list, struct period **periods,
                         uint32_t *count, bool are_variants)
{
    *periods = reading_alloc(reading, reading_count(list), sizeof **periods);
    JSON_FOR_EACH_ITEM (item, list) {
        struct period *period = &(*periods)[(*count)++];

        if (!read_rates(reading, item, &period->rates, are_variants) ||
            !read_constraint(reading, item, period) ||
            (are_variants && !read_when(reading, item, period)))
            return false;
    }
    return true;
}

bool read_model_prices(struct reading *reading, const struct json *object)
{
    struct model *model = reading->model;
    const struct json *prices = reading_member(reading, object, "prices");
    const struct json *variants = reading_member(reading, object, "price_variants");

    if (variants &&
        !(reading_expect(reading, object, variants, "price_variants", JSON_ARRAY) &&
          read_periods(reading, variants, &model->variants, &model->variant_count, true)))
        return false;
    if (prices && prices->kind == JSON_ARRAY && prices->span > 1)
        return read_periods(reading, prices, &model->periods, &model->period_count, false);
    model->period_count = 1;
    model->periods = reading_alloc(reading, 1, sizeof *model->periods);
    return read_rates(reading, object, &model->periods->rates, false);
}
