#include "price/override.h"

#include "common/decimal.h"
#include "common/suggest.h"
#include "config/settings.h"
#include "price/schedule.h"

#include <signalbus/format.h>

enum {
    LARGEST_SURCHARGE = 100 /* Times the price. */
};

/* The keys besides the rates. */
static const sb_option options[] = {
    {"alias", SB_OPT_TEXT},
    {"tier_discount", SB_OPT_TEXT, SB_OPT_FAMILY},
    {"discount", SB_OPT_TEXT},
    {0},
};

static bool parse_share(const char *text, int64_t *share)
{
    const int64_t whole = (int64_t)SB_PICO_PER_USD;
    size_t len = strcspn(text, " %");
    struct decimal percent;
    int64_t off;

    if (!g_str_equal(text + len + strspn(text + len, " "), "%") ||
        !decimal_parse((sb_str){text, len}, &percent) ||
        !decimal_scale(percent, DECIMAL_PICO - 2, &off) || off > whole ||
        off < -LARGEST_SURCHARGE * whole)
        return false;
    *share = whole - off;
    return true;
}

static bool read_share(const struct section *section, const char *key, const char *text,
                       int64_t *share, GError **error)
{
    return parse_share(text, share) ||
           section_error(section, key, error,
                         "%s: found \"%s\", expected a percentage up to 100%%, such as 15%%", key,
                         section_find(section, key)->value);
}

static bool read_discounts(struct override *override, const struct section *section,
                           const struct settings *settings, GError **error)
{
    const char *text = settings_get(settings, "discount").text.ptr;
    const char *tier;

    if (text && !read_share(section, "discount", text, &override->share, error))
        return false;
    for (size_t i = 0; (text = settings_at(settings, "tier_discount", i, &tier).text.ptr); i++) {
        g_autofree char *key = g_strconcat("tier_discount.", tier, NULL);
        struct tier_discount discount;

        if (!read_share(section, key, text, &discount.share, error))
            return false;
        discount.tier = g_strdup(tier);
        g_array_append_val(override->tier_discounts, discount);
    }
    return true;
}

static void tier_discount_clear(void *discount)
{
    g_free(((struct tier_discount *)discount)->tier);
}

static struct override *override_new(const struct section *section, const struct settings *settings)
{
    const char *name = section->name;
    struct override *override = g_new(struct override, 1);
    g_autofree char *pattern = g_ascii_strdown(name, -1);
    const char *alias = settings_get(settings, "alias").text.ptr;

    *override = (struct override){
        .name = g_strdup(name),
        .pattern = g_pattern_spec_new(pattern),
        .alias = alias ? g_ascii_strdown(alias, -1) : NULL,
        .rates.of = g_new(struct rate, section->entries->len),
        .share = OVERRIDE_NO_DISCOUNT,
        .tier_discounts = g_array_new(false, false, sizeof(struct tier_discount)),
    };
    g_array_set_clear_func(override->tier_discounts, tier_discount_clear);
    return override;
}

static const struct unit *unit_for_key(const struct units *units, const char *key)
{
    for (const struct unit *unit = units->of; unit < units->of + units->count; unit++) {
        if (schedule_same_word(sb_str_of(key), unit_config_key(unit)) ||
            schedule_same_word(sb_str_of(key), unit->price_key))
            return unit;
    }
    return NULL;
}

static bool is_option(const char *key)
{
    const char *family = "tier_discount.";

    return g_ascii_strcasecmp(key, "alias") == 0 || g_ascii_strcasecmp(key, "discount") == 0 ||
           (g_ascii_strncasecmp(key, family, strlen(family)) == 0 && key[strlen(family)]);
}

/* There are too many keys to list, and a unit's own name is best answered with its key. */
static bool refuse_key(const struct section *section, const char *key, const struct units *units,
                       GError **error)
{
    const struct unit *named = units_find(units, sb_str_of(key));
    g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(0, g_free, true);

    for (const struct unit *unit = units->of; unit < units->of + units->count; unit++) {
        sb_str known = unit_config_key(unit);

        if (!named || unit == named)
            g_ptr_array_add(keys, g_strndup(known.ptr, known.len));
        if (!named)
            g_ptr_array_add(keys, g_strdup(unit->price_key.ptr));
    }
    for (const sb_option *option = options; option->name && !named; option++)
        g_ptr_array_add(keys, g_strconcat(option->name, option->flags ? ".NAME" : "", NULL));
    return section_error(
        section, key, error,
        "column 1 of the key: unknown key \"%s\"; did you mean \"%s\"? Valid: alias, discount, "
        "tier_discount.NAME, and the rates that `signalbus prices --units` lists",
        key, suggest_nearest(key, (const char *const *)keys->pdata, NULL));
}

static bool read_rate(struct rates *rates, const struct section *section, const char *key,
                      const struct units *units, GError **error)
{
    const sb_option money[] = {{key, SB_OPT_MONEY}, {0}};
    struct rate rate = {unit_for_key(units, key)};

    if (!rate.unit)
        return refuse_key(section, key, units, error);
    if (rates_find(rates, rate.unit))
        return section_error(section, key, error, "%s: the rate for %s is set twice", key,
                             rate.unit->name.ptr);
    struct settings *settings = settings_read_some(section, money, error);
    if (!settings)
        return false;
    rate.base = settings_get(settings, key).integer;
    rates_add(rates, rate);
    settings_free(settings);
    return true;
}

static bool read_rates(struct rates *rates, const struct section *section,
                       const struct units *units, GError **error)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        if (!is_option(entry->key) && !read_rate(rates, section, entry->key, units, error))
            return false;
    }
    return true;
}

struct override *override_read(const struct section *section, const struct units *units,
                               GError **error)
{
    if (section->entries->len == 0) {
        section_error(section, NULL, error, "expected input and output, an alias or a discount");
        return NULL;
    }
    struct settings *settings = settings_read_some(section, options, error);
    if (!settings)
        return NULL;
    struct override *override = override_new(section, settings);
    if (!read_rates(&override->rates, section, units, error) ||
        !read_discounts(override, section, settings, error))
        g_clear_pointer(&override, override_free);
    settings_free(settings);
    return override;
}

void override_free(struct override *override)
{
    g_free(override->name);
    g_pattern_spec_free(override->pattern);
    g_free(override->alias);
    g_free(override->rates.of);
    g_array_unref(override->tier_discounts);
    g_free(override);
}

bool override_is_glob(const struct override *override)
{
    return strpbrk(override->name, "*?") != NULL;
}

bool override_applies(const struct override *override, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] && g_pattern_spec_match_string(override->pattern, names[i]))
            return true;
    }
    return false;
}
