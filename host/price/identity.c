/* Says which prices are in force: to people, to the ledger and to another process. */
#include "base/error.h"
#include "base/hash.h"
#include "price/date.h"
#include "price/prices.h"
#include "price/schedule.h"
#include "price/tariff.h"

#define PACKED_TYPE "(^ay@aay)"

enum {
    STALE_DAYS = 30
};

const char *prices_source(const struct prices *prices)
{
    return prices->table->source ? prices->table->source : prices->path;
}

int64_t prices_date_ns(const struct prices *prices)
{
    return prices->table->date_ns;
}

char *prices_age_warning(const struct prices *prices, int64_t newest_call_ns)
{
    int64_t days = newest_call_ns / SCHEDULE_DAY_NS - prices_date_ns(prices) / SCHEDULE_DAY_NS;

    if (days <= STALE_DAYS)
        return NULL;
    return g_strdup_printf(
        "the prices are from %s, %" G_GINT64_FORMAT " days before the latest call; %s",
        price_date_text(prices_date_ns(prices)).text, days,
        prices->origin == PRICE_FILE_CONFIGURED ? "renew the file that [prices] names"
                                                : "run `signalbus prices update`");
}

static uint64_t hash_text(const char *text, uint64_t hash)
{
    return text ? hash_64(text, strlen(text) + 1, hash) : hash + 1;
}

/* Takes the values as they were read, so that a changed ${VAR} counts and a moved line does not. */
static uint64_t hash_override(const struct override *override, uint64_t hash)
{
    hash = hash_text(override->alias, hash_text(override->name, hash));
    hash = hash_64(&override->share, sizeof override->share, hash);
    for (uint32_t i = 0; i < override->rates.count; i++) {
        const struct rate *rate = &override->rates.of[i];

        hash = hash_64(&rate->base, sizeof rate->base, hash_text(rate->unit->name.ptr, hash));
    }
    for (guint i = 0; i < override->tier_discounts->len; i++) {
        struct tier_discount each =
            g_array_index(override->tier_discounts, struct tier_discount, i);

        hash = hash_64(&each.share, sizeof each.share, hash_text(each.tier, hash));
    }
    return hash;
}

uint64_t prices_digest(const struct prices *prices)
{
    const struct provider *provider = prices->default_provider;
    uint64_t hash = hash_text(provider ? provider->id : NULL, prices->table->digest);
    GHashTableIter names;
    void *name;
    void *named;

    for (guint i = 0; i < prices->overrides->len; i++)
        hash = hash_override(prices->overrides->pdata[i], hash);
    g_hash_table_iter_init(&names, prices->providers);
    while (g_hash_table_iter_next(&names, &name, &named))
        hash += hash_text(name, hash_text(((const struct provider *)named)->id, 0));
    hash += prices->prefers_computed;
    return hash ? hash : 1;
}

GBytes *prices_pack(const struct prices *prices)
{
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new(PACKED_TYPE, prices->path, prices->sections));

    return g_variant_get_data_as_bytes(packed);
}

/* `list` is the `sections` of other prices. */
static struct prices *load_packed(GVariant *list, const char *path, GError **error)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);

    for (size_t i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) item = g_variant_get_child_value(list, i);
        g_autoptr(GBytes) section = g_variant_get_data_as_bytes(item);

        g_ptr_array_add(sections, section_unpack(section));
    }
    struct table *table = price_file_read(path, error);
    struct prices *prices =
        table ? prices_load_with(&(struct config){sections}, table, error) : NULL;
    if (prices)
        prices->path = g_strdup(path);
    return prices;
}

struct prices *prices_unpack(GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(ayaay)"), bytes, false));
    g_autoptr(GVariant) list = NULL;
    g_autofree char *path = NULL;

    g_variant_get(packed, PACKED_TYPE, &path, &list);
    return load_packed(list, path, error);
}

struct prices *prices_with_installed(const struct prices *old, const char *state_dir,
                                     GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, PRICE_FILE_NAME, NULL);

    if (old->origin == PRICE_FILE_CONFIGURED) {
        error_set(error, "the config in force has file = %s in [prices]", old->path);
        return NULL;
    }
    struct prices *prices = load_packed(old->sections, path, error);
    if (prices)
        prices->origin = PRICE_FILE_INSTALLED;
    return prices;
}
