#include "price/tariff.h"

/* The names that a section may know a call by. */
enum {
    NAME_OWN,    /* gpt-4o-2024-08-06 */
    NAME_SENT,   /* azure.ai.openai:gpt-4o-2024-08-06 */
    NAME_BILLED, /* azure:gpt-4o-2024-08-06 */
    NAME_ALIAS,
    NAME_ENTRY, /* gpt-4o */
    NAME_LABEL, /* azure:gpt-4o */
    NAMES
};

/* NULL for text that cannot be a name. */
static char *normalize(sb_str text)
{
    if (text.len == 0)
        return g_strdup("");
    if (text.len > TARIFF_LONGEST_NAME || !g_utf8_validate_len(text.ptr, text.len, NULL))
        return NULL;
    return g_strstrip(g_ascii_strdown(text.ptr, (gssize)text.len));
}

static char *qualify(const struct provider *provider, const char *name)
{
    return provider ? g_strconcat(provider->id, ":", name, NULL) : NULL;
}

static const struct provider *find_provider(const struct prices *prices, const char *name)
{
    const struct provider *provider = g_hash_table_lookup(prices->providers, name);

    return provider ? provider : lookup_provider(prices->table, name);
}

static struct match match_without_provider(const struct prices *prices, const char *name)
{
    struct match by_default = lookup_in(prices->table, prices->default_provider, name);

    return by_default.model ? by_default : lookup_anywhere(prices->table, name);
}

static struct match match_name(const struct prices *prices, const char *provider, const char *name)
{
    bool is_wrapper =
        g_str_equal(provider, "litellm") && !g_hash_table_contains(prices->providers, provider);

    if (*provider && !is_wrapper)
        return lookup_in(prices->table, find_provider(prices, provider), name);
    const struct provider *inner =
        is_wrapper ? lookup_take_provider(prices->table, &name, "/") : NULL;
    return inner ? lookup_in(prices->table, inner, name) : match_without_provider(prices, name);
}

/* So that an alias can be copied from `priced_as`, whose id need not be a name that matches. */
static struct match match_id(const struct provider *provider, const char *id)
{
    for (uint32_t i = 0; provider && i < provider->model_count; i++) {
        if (g_ascii_strcasecmp(provider->models[i].id, id) == 0)
            return (struct match){provider, &provider->models[i]};
    }
    return (struct match){0};
}

static struct match match_alias(const struct prices *prices, const char *provider,
                                const char *alias)
{
    const char *rest = alias;
    const struct provider *named = lookup_take_provider(prices->table, &rest, ":/");
    struct match match = match_id(named, rest);

    if (!match.model)
        match = lookup_in(prices->table, named, rest);
    if (!match.model)
        match = match_name(prices, provider, alias);
    return match.model ? match : match_without_provider(prices, alias);
}

static const char *find_alias(const struct prices *prices, const char *const *names)
{
    for (guint i = 0; i < prices->overrides->len; i++) {
        const struct override *override = prices->overrides->pdata[i];

        if (override->alias && override_applies(override, names, NAME_ALIAS))
            return override->alias;
    }
    return NULL;
}

/* Each key comes from the first section that sets it. Returns the first with rates, or NULL. */
static const struct override *merge_overrides(const struct prices *prices, const char *const *names,
                                              size_t count, struct tariff *tariff)
{
    const struct override *first = NULL;

    for (guint i = 0; i < prices->overrides->len; i++) {
        const struct override *override = prices->overrides->pdata[i];

        if (!override_applies(override, names, count))
            continue;
        if (!tariff->sections)
            tariff->sections = g_ptr_array_new();
        g_ptr_array_add(tariff->sections, (void *) override);
        if (override->rates.count && !first)
            first = override;
        struct rates *own = &tariff->own_rates;
        own->of = g_renew(struct rate, own->of, own->count + override->rates.count);
        rates_fill(own, &override->rates);
        if (tariff->share == OVERRIDE_NO_DISCOUNT)
            tariff->share = override->share;
        if (!tariff->tier_discounts && override->tier_discounts->len)
            tariff->tier_discounts = override->tier_discounts;
    }
    return first;
}

/* Whether the config prices the call with no help from the table. */
static bool is_priced_by_name(const struct prices *prices, const char *const *names)
{
    const struct unit *const *core = prices->table->units.core;
    struct tariff own = {0};

    merge_overrides(prices, names, NAME_ENTRY, &own);
    bool is_whole = rates_find(&own.own_rates, core[UNIT_INPUT]) &&
                    rates_find(&own.own_rates, core[UNIT_OUTPUT]);
    tariff_clear(&own);
    return is_whole;
}

/* `names` is filled in up to NAME_ALIAS. */
static struct tariff tariff_from(const struct prices *prices, const char **names,
                                 struct match match)
{
    bool is_unreadable = match.model && match.model->is_unreadable;

    if (!match.model || is_unreadable || (match.is_guess && is_priced_by_name(prices, names)))
        match = (struct match){0};

    struct tariff tariff = {
        .units = &prices->table->units,
        .match = match,
        .quirks = quirks_of(&match, &prices->table->units),
        .share = OVERRIDE_NO_DISCOUNT,
        .is_unreadable = is_unreadable,
    };
    g_autofree char *label = match.model ? qualify(match.provider, match.model->id) : NULL;
    g_autofree char *lower_label = label ? g_ascii_strdown(label, -1) : NULL;

    names[NAME_LABEL] = lower_label;
    names[NAME_ENTRY] = label ? lower_label + strlen(match.provider->id) + 1 : NULL;
    const struct override *rated = merge_overrides(prices, names, NAMES, &tariff);
    if (rated)
        tariff.label = sb_str_of(g_strconcat("config:", rated->name, NULL));
    else if (match.model)
        tariff.label = sb_str_of(g_steal_pointer(&label));
    tariff.is_own = tariff.label.ptr && tariff.sections;
    return tariff;
}

struct tariff tariff_find(const struct prices *prices, sb_str provider_text, sb_str model)
{
    g_autofree char *provider = normalize(provider_text);
    g_autofree char *name = normalize(model);

    if (!provider || !name)
        return (struct tariff){0};
    g_autofree char *sent = *provider ? g_strconcat(provider, ":", name, NULL) : NULL;
    g_autofree char *presumed =
        qualify(*provider ? find_provider(prices, provider) : prices->default_provider, name);
    const char *names[NAMES] = {name, sent, presumed};
    const char *alias = find_alias(prices, names);
    struct match match =
        alias ? match_alias(prices, provider, alias) : match_name(prices, provider, name);
    g_autofree char *billed = qualify(match.provider, name);

    names[NAME_ALIAS] = alias;
    if (billed)
        names[NAME_BILLED] = billed;
    return tariff_from(prices, names, match);
}

struct tariff tariff_of_alias(const struct prices *prices, const char *alias)
{
    const char *names[NAMES] = {[NAME_ALIAS] = alias};

    return tariff_from(prices, names, match_alias(prices, "", alias));
}

void tariff_clear(struct tariff *tariff)
{
    g_free((char *)tariff->label.ptr);
    g_free(tariff->own_rates.of);
    g_clear_pointer(&tariff->sections, g_ptr_array_unref);
}
