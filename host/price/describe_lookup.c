/* Explains how the calls to one model are priced, or why they are not. */
#include "common/suggest.h"
#include "price/describe.h"

enum {
    MOST_EDITS = 4 /* A name that is further away is no help. */
};

static void describe_discount(GString *out, const char *key, const char *tier, int64_t share)
{
    double percent = (double)(SB_PICO_PER_USD - share) * 100 / SB_PICO_PER_USD;

    g_string_append_printf(out, "  %s%s %.12g%%\n", key, tier, percent);
}

static void describe_override(GString *out, const struct override *override)
{
    g_string_append_printf(out, "[price %s]\n", override->name);
    if (override->alias)
        g_string_append_printf(out, "  alias %s\n", override->alias);
    if (override->rates.count)
        describe_rates(g_string_append(out, "  "), &override->rates);
    if (override->share != OVERRIDE_NO_DISCOUNT)
        describe_discount(out, "discount", "", override->share);
    for (guint i = 0; i < override->tier_discounts->len; i++) {
        struct tier_discount each =
            g_array_index(override->tier_discounts, struct tier_discount, i);

        describe_discount(out, "tier_discount.", each.tier, each.share);
    }
}

static void describe_entry(GString *out, const struct tariff *tariff)
{
    const struct match *match = &tariff->match;
    struct model billed = *match->model;

    if (match->is_borrowed)
        billed.variant_count = 0;
    g_string_append_printf(out, "\nThe table's entry %s:%s\n", match->provider->id, billed.id);
    describe_model(out, &billed);
    if (tariff->quirks.us_surcharge)
        g_string_append_printf(out, "  inference_geo=us: tokens cost %d%% more\n",
                               tariff->quirks.us_surcharge);
    if (tariff->quirks.least_seconds)
        g_string_append_printf(out, "  audio is billed as %d seconds or more\n",
                               (int)tariff->quirks.least_seconds);
}

/* False if no other provider has the model. */
static bool list_other_providers(GString *out, const struct table *table, const char *name,
                                 const struct provider *chosen)
{
    bool found = false;

    for (uint32_t i = 0; i < table->provider_count; i++) {
        const struct provider *provider = &table->providers[i];

        if (provider == chosen || !lookup_in(table, provider, name).model)
            continue;
        g_string_append(out, found ? ", " : "With --provider, it is also listed for: ");
        g_string_append(out, provider->id);
        found = true;
    }
    g_string_append(out, found ? ".\n" : "");
    return found;
}

static void suggest_model(GString *out, const struct table *table, const char *name)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_null_terminated(0, NULL, true);
    size_t edits;

    for (uint32_t i = 0; i < table->provider_count; i++) {
        for (uint32_t j = 0; j < table->providers[i].model_count; j++)
            g_ptr_array_add(ids, (char *)table->providers[i].models[j].id);
    }
    const char *nearest = suggest_nearest(name, (const char *const *)ids->pdata, &edits);
    if (edits <= MOST_EDITS && edits * 2 < strlen(name))
        g_string_append_printf(out, "The nearest entry is \"%s\".\n", nearest);
}

static void describe_miss(GString *out, const struct prices *prices, const char *provider,
                          const char *name)
{
    g_autofree char *lower = g_ascii_strdown(provider ? provider : "", -1);

    if (provider && !lookup_provider(prices->table, lower) &&
        !g_hash_table_contains(prices->providers, lower))
        g_string_append_printf(out,
                               "The table has no provider \"%s\". If it resells another's models, "
                               "set provider.%s in [prices].\n",
                               provider, provider);
    if (!list_other_providers(out, prices->table, name, NULL))
        suggest_model(out, prices->table, name);
    g_string_append_printf(
        out,
        "Run `signalbus prices update`, or add to the config:\n\n"
        "  [price %s]\n  input = DOLLARS\n  output = DOLLARS\n\n"
        "Those are for a million tokens. `alias = MODEL` uses another's rates.\n",
        name);
}

static void describe_hit(GString *out, const struct prices *prices, const struct tariff *tariff,
                         const char *name)
{
    if (tariff->match.is_guess)
        g_string_append(out, tariff->match.lacks_provider
                                 ? "Its costs are guessed, unless the events name a provider.\n"
                                 : "Its costs are guessed: the name only resembles the entry's.\n");
    if (tariff->sections)
        g_string_append(out, "\nYour sections, which come first:\n");
    for (guint i = 0; tariff->sections && i < tariff->sections->len; i++)
        describe_override(out, tariff->sections->pdata[i]);
    if (tariff->match.model)
        describe_entry(out, tariff);
    g_string_append(out,
                    "\nToken rates are for a million; `signalbus prices --units` has the rest.\n");
    list_other_providers(out, prices->table, name, tariff->match.provider);
}

bool describe_lookup(GString *out, const struct prices *prices, const char *provider,
                     const char *model)
{
    struct tariff tariff = tariff_find(prices, sb_str_of(provider), sb_str_of(model));
    g_autofree char *name = g_strstrip(g_ascii_strdown(model, -1));
    bool is_priced = tariff.label.ptr != NULL;

    g_string_append_printf(out, "%s%s%s ", model, provider ? " from " : "",
                           provider ? provider : "");
    if (is_priced) {
        g_string_append_printf(out, "is priced as %s.\n", tariff.label.ptr);
        describe_hit(out, prices, &tariff, name);
    } else {
        g_string_append(out, tariff.is_unreadable ? "has an entry that needs a newer signalbus.\n"
                                                  : "has no price.\n");
        describe_miss(out, prices, provider, name);
    }
    tariff_clear(&tariff);
    return is_priced;
}
