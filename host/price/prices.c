/* Loads the price file and the config's part of pricing. */
#include "price/prices.h"
#include "common/suggest.h"
#include "price/tariff.h"

static const sb_option options[] = {
    {"file", SB_OPT_PATH},
    {"prefer", SB_OPT_CHOICE, .fallback = "reported", .choices = "reported|computed"},
    {"default_provider", SB_OPT_TEXT},
    {"provider", SB_OPT_TEXT, SB_OPT_FAMILY},
    {0},
};

static bool load_table(struct prices *prices, const struct config *config, GError **error)
{
    struct price_choice choice;

    if (!price_file_choose(config, &choice, error))
        return false;
    prices->table = choice.table;
    prices->path = choice.path;
    prices->origin = choice.origin;
    return true;
}

static const struct provider *read_provider(const struct table *table,
                                            const struct section *section, const char *key,
                                            const char *text, GError **error)
{
    g_autofree char *name = g_ascii_strdown(text, -1);
    const struct provider *provider = lookup_provider(table, name);

    if (provider)
        return provider;
    g_autofree const char **ids = g_new0(const char *, table->provider_count + 1);
    for (uint32_t i = 0; i < table->provider_count; i++)
        ids[i] = table->providers[i].id;
    g_autofree char *advice = suggest_advice(name, ids);
    section_error(section, key, error, "%s: the price file has no provider \"%s\"; %s", key,
                  section_find(section, key)->value, advice);
    return NULL;
}

static bool load_providers(struct prices *prices, const struct section *section,
                           const struct settings *settings, GError **error)
{
    const char *text;
    const char *name;

    for (size_t i = 0; (text = settings_at(settings, "provider", i, &name).text.ptr); i++) {
        g_autofree char *key = g_strconcat("provider.", name, NULL);
        const struct provider *provider = read_provider(prices->table, section, key, text, error);

        if (!provider)
            return false;
        g_hash_table_insert(prices->providers, g_ascii_strdown(name, -1), (void *)provider);
    }
    text = settings_get(settings, "default_provider").text.ptr;
    if (!text)
        return true;
    prices->default_provider =
        read_provider(prices->table, section, "default_provider", text, error);
    return prices->default_provider != NULL;
}

static bool load_settings(struct prices *prices, const struct config *config, GError **error)
{
    const struct section *section = config_section(config, "prices");
    struct settings *settings = settings_read(section, options, error);

    if (!settings)
        return false;
    prices->prefers_computed = settings_get(settings, "prefer").integer == 1;
    bool ok = (prices->table || load_table(prices, config, error)) &&
              load_providers(prices, section, settings, error);
    settings_free(settings);
    return ok;
}

static bool check_alias(const struct prices *prices, const struct section *section,
                        const char *alias, GError **error)
{
    struct tariff tariff = tariff_of_alias(prices, alias);
    bool is_known = tariff.match.model || tariff.label.ptr;

    tariff_clear(&tariff);
    return is_known ||
           section_error(section, "alias", error,
                         "alias: no price for \"%s\"; expected a known model, or PROVIDER:MODEL",
                         section_find(section, "alias")->value);
}

static int globs_last(const void *a, const void *b)
{
    return override_is_glob(*(struct override *const *)a) -
           override_is_glob(*(struct override *const *)b);
}

static bool load_overrides(struct prices *prices, const struct config *config, GError **error)
{
    g_autoptr(GPtrArray) sections = config_sections(config, "price");

    for (guint i = 0; i < sections->len; i++) {
        struct override *override = override_read(sections->pdata[i], &prices->table->units, error);

        if (!override)
            return false;
        g_ptr_array_add(prices->overrides, override);
    }
    for (guint i = 0; i < sections->len; i++) {
        const struct override *override = prices->overrides->pdata[i];

        if (override->alias && !check_alias(prices, sections->pdata[i], override->alias, error))
            return false;
    }
    g_ptr_array_sort(prices->overrides, globs_last); /* It is stable. */
    return true;
}

static GVariant *pack_sections(const struct config *config)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("aay"));
    for (guint i = 0; i < config->sections->len; i++) {
        const struct section *section = config->sections->pdata[i];

        if (!g_str_equal(section->kind, "prices") && !g_str_equal(section->kind, "price"))
            continue;
        g_autoptr(GBytes) bytes = section_pack(section);
        g_variant_builder_add_value(
            &list, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true));
    }
    return g_variant_ref_sink(g_variant_builder_end(&list));
}

struct prices *prices_load(const struct config *config, GError **error)
{
    return prices_load_with(config, NULL, error);
}

struct prices *prices_load_with(const struct config *config, struct table *table, GError **error)
{
    struct prices *prices = g_new(struct prices, 1);

    *prices = (struct prices){
        .references = 1,
        .table = table,
        .sections = pack_sections(config),
        .overrides = g_ptr_array_new_with_free_func((GDestroyNotify)override_free),
        .providers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .warned_lock = PTHREAD_MUTEX_INITIALIZER,
        .warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!load_settings(prices, config, error) || !load_overrides(prices, config, error))
        g_clear_pointer(&prices, prices_unref);
    return prices;
}

struct prices *prices_ref(struct prices *prices)
{
    prices->references++;
    return prices;
}

void prices_unref(struct prices *prices)
{
    if (--prices->references > 0)
        return;
    table_free(prices->table);
    g_free(prices->path);
    g_variant_unref(prices->sections);
    g_ptr_array_unref(prices->overrides);
    g_hash_table_unref(prices->providers);
    g_hash_table_unref(prices->warned);
    g_free(prices);
}
