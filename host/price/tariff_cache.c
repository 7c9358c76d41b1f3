#include "price/tariff_cache.h"

#include "base/hash.h"
#include "base/lock.h"
#include "base/log.h"
#include "price/prices.h"

enum {
    CACHE_BYTES = 2 << 20, /* Past this the cache starts afresh. */
    MOST_WARNINGS = 20,
    LONGEST_SHOWN = 120,
};

struct name {
    sb_str provider;
    sb_str model;
};

struct cached {
    struct name name; /* First, so that it is its own key. It points into `text`. */
    struct tariff tariff;
    bool warned;
    char text[];
};

static guint name_hash(const void *key)
{
    const struct name *name = key;
    uint64_t hash = hash_64(name->model.ptr, name->model.len, 0);

    if (name->provider.len)
        hash += 31 * hash_64(name->provider.ptr, name->provider.len, 0);
    return (guint)hash;
}

static gboolean name_equal(const void *key, const void *other_key)
{
    const struct name *name = key;
    const struct name *other = other_key;

    return sb_str_equal(name->model, other->model) && sb_str_equal(name->provider, other->provider);
}

static void cached_free(void *data)
{
    tariff_clear(&((struct cached *)data)->tariff);
    g_free(data);
}

void tariff_cache_init(struct tariff_cache *cache, struct prices *prices)
{
    *cache = (struct tariff_cache){prices_ref(prices),
                                   g_hash_table_new_full(name_hash, name_equal, cached_free, NULL)};
}

void tariff_cache_clear(struct tariff_cache *cache)
{
    g_hash_table_unref(cache->names);
    prices_unref(cache->prices);
}

static struct cached *remember(struct tariff_cache *cache, struct name name)
{
    size_t size = sizeof(struct cached) + name.provider.len + name.model.len;
    struct cached *cached = g_malloc(size);
    char *model = mempcpy(cached->text, name.provider.ptr, name.provider.len);

    memcpy(model, name.model.ptr, name.model.len);
    cached->name = (struct name){{cached->text, name.provider.len}, {model, name.model.len}};
    cached->tariff = tariff_find(cache->prices, name.provider, name.model);
    cached->warned = false;
    if (cache->bytes > CACHE_BYTES) {
        g_hash_table_remove_all(cache->names);
        cache->bytes = 0;
    }
    cache->bytes += size + cached->tariff.label.len;
    g_hash_table_add(cache->names, cached);
    return cached;
}

/* Never null, and if too long to be a name, then only just. */
static sb_str key_text(sb_str text)
{
    return (sb_str){text.ptr ? text.ptr : "", MIN(text.len, TARIFF_LONGEST_NAME + 1)};
}

static char *shown(sb_str text)
{
    return g_utf8_make_valid(text.ptr, (gssize)MIN(text.len, LONGEST_SHOWN));
}

static void warn_unpriced(struct prices *prices, struct cached *cached)
{
    LOCKED(&prices->warned_lock);

    cached->warned = true;
    if (g_hash_table_size(prices->warned) > MOST_WARNINGS)
        return;
    char *model = shown(cached->name.model);
    g_autofree char *provider = shown(cached->name.provider);
    if (!g_hash_table_add(prices->warned, model))
        return;
    if (g_hash_table_size(prices->warned) > MOST_WARNINGS)
        log_line("more models have no price; they are not named here");
    else
        log_line("no price for the tokens of model \"%s\"%s%s; set input and output, or an alias, "
                 "in a [price NAME] section",
                 model, *provider ? " from provider " : "", provider);
}

const struct tariff *tariff_cache_find(struct tariff_cache *cache,
                                       const sb_model_call_complete *call, bool should_warn)
{
    struct name name = {key_text(call->provider), key_text(call->model)};
    struct cached *cached = g_hash_table_lookup(cache->names, &name);

    if (!cached)
        cached = remember(cache, name);
    if (should_warn && !cached->tariff.label.ptr && !cached->warned)
        warn_unpriced(cache->prices, cached);
    return &cached->tariff;
}
