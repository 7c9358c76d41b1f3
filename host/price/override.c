#include "price/override.h"

#include "common/decimal.h"
#include "config/settings.h"

#include <signalbus/format.h>

/* Starts with the rates, each at its key. */
static const sb_option options[] = {
    [RATE_INPUT] = {"input", SB_OPT_MONEY},
    [RATE_OUTPUT] = {"output", SB_OPT_MONEY},
    [RATE_CACHE_READ] = {"cache_read", SB_OPT_MONEY},
    [RATE_CACHE_WRITE] = {"cache_write", SB_OPT_MONEY},
    [RATE_CACHE_WRITE_5M] = {"cache_write_5m", SB_OPT_MONEY},
    [RATE_CACHE_WRITE_1H] = {"cache_write_1h", SB_OPT_MONEY},
    [RATE_REASONING] = {"reasoning", SB_OPT_MONEY},
    [RATE_REQUESTS] = {"thousand_requests", SB_OPT_MONEY},
    [RATE_SEARCHES] = {"thousand_searches", SB_OPT_MONEY},
    {"alias", SB_OPT_TEXT},
    {"discount", SB_OPT_TEXT},
    {"tier_discount", SB_OPT_TEXT, SB_OPT_FAMILY},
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
        !decimal_scale(percent, DECIMAL_PICO - 2, &off) || off > whole || off < -whole)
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

static struct override *override_new(const char *name, const struct settings *settings)
{
    struct override *override = g_new(struct override, 1);
    g_autofree char *pattern = g_ascii_strdown(name, -1);
    const char *alias = settings_get(settings, "alias").text.ptr;

    *override = (struct override){
        .name = g_strdup(name),
        .pattern = g_pattern_spec_new(pattern),
        .alias = alias ? g_ascii_strdown(alias, -1) : NULL,
        .share = OVERRIDE_NO_DISCOUNT,
        .tier_discounts = g_array_new(false, false, sizeof(struct tier_discount)),
    };
    g_array_set_clear_func(override->tier_discounts, tier_discount_clear);
    for (enum rate_key key = 0; key < RATE_KEYS; key++) {
        sb_value value = settings_get(settings, options[key].name);

        if (value.kind != SB_VALUE_NULL)
            rates_set(&override->rates, key, (struct rate){value.integer});
    }
    return override;
}

struct override *override_read(const struct section *section, GError **error)
{
    if (section->entries->len == 0) {
        section_error(section, NULL, error, "expected input and output, an alias or a discount");
        return NULL;
    }
    struct settings *settings = settings_read(section, options, error);
    if (!settings)
        return NULL;
    struct override *override = override_new(section->name, settings);
    if (!read_discounts(override, section, settings, error))
        g_clear_pointer(&override, override_free);
    settings_free(settings);
    return override;
}

void override_free(struct override *override)
{
    g_free(override->name);
    g_pattern_spec_free(override->pattern);
    g_free(override->alias);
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
