/* Decides which cost an event gets, and remembers the tariff of each name. */
#include "base/hash.h"
#include "base/lock.h"
#include "base/log.h"
#include "price/lauren.h"
#include "price/prices.h"
#include "price/tariff.h"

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

struct pricer {
    struct prices *prices;
    GHashTable *cache;
    size_t cache_bytes;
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

struct pricer *pricer_new(struct prices *prices)
{
    struct pricer pricer = {prices_ref(prices),
                            g_hash_table_new_full(name_hash, name_equal, cached_free, NULL)};

    return g_memdup2(&pricer, sizeof pricer);
}

void pricer_free(struct pricer *pricer)
{
    g_hash_table_unref(pricer->cache);
    prices_unref(pricer->prices);
    g_free(pricer);
}

static struct cached *remember(struct pricer *pricer, struct name name)
{
    size_t size = sizeof(struct cached) + name.provider.len + name.model.len;
    struct cached *cached = g_malloc(size);
    char *model = mempcpy(cached->text, name.provider.ptr, name.provider.len);

    memcpy(model, name.model.ptr, name.model.len);
    cached->name = (struct name){{cached->text, name.provider.len}, {model, name.model.len}};
    cached->tariff = tariff_find(pricer->prices, name.provider, name.model);
    cached->warned = false;
    if (pricer->cache_bytes > CACHE_BYTES) {
        g_hash_table_remove_all(pricer->cache);
        pricer->cache_bytes = 0;
    }
    pricer->cache_bytes += size + cached->tariff.label.len;
    g_hash_table_add(pricer->cache, cached);
    return cached;
}

/* Never null, and if too long to be a name, then only just. */
static sb_str key_text(sb_str text)
{
    return (sb_str){text.ptr ? text.ptr : "", MIN(text.len, TARIFF_LONGEST_NAME + 1)};
}

static struct cached *recall(struct pricer *pricer, const sb_model_call_complete *call)
{
    struct name name = {key_text(call->provider), key_text(call->model)};
    struct cached *cached = g_hash_table_lookup(pricer->cache, &name);

    return cached ? cached : remember(pricer, name);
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

static bool is_worked_out(int64_t source)
{
    return source == SB_COST_COMPUTED || source == SB_COST_GUESSED;
}

/* Replaces a figure that can be relied on only by one that is sure. */
static void compute(struct pricer *pricer, struct event *event, bool has_good_figure)
{
    sb_model_call_complete *call = &event->call;
    struct cached *cached = recall(pricer, call);

    if (event->traits & EVENT_LAUREN_FORM)
        lauren_correct_usage(event, cached->tariff.label);
    if (!call->usage)
        return;
    if (!cached->tariff.label.ptr && !has_good_figure && !cached->warned)
        warn_unpriced(pricer->prices, cached);

    struct cost cost = tariff_cost(&cached->tariff, call);
    if (event->base.flags & SB_EVENT_USAGE_UNSURE)
        cost_doubt(&cost);
    if (cost.source == SB_COST_UNPRICED || (has_good_figure && cost.source == SB_COST_GUESSED))
        return;
    if (call->cost_picousd)
        call->reported_cost_picousd = call->cost_picousd;
    call->priced_as = cached->tariff.label;
    event_set_cost(event, cost.picousd, cost.source);
}

static void settle_call(struct pricer *pricer, struct event *event)
{
    sb_model_call_complete *call = &event->call;
    bool is_reported = call->cost_source == SB_COST_REPORTED;
    bool is_estimate = is_reported && event->traits & EVENT_LAUREN_FORM;
    bool has_good_figure = is_reported && !is_estimate;

    if (is_worked_out(call->cost_source) || (has_good_figure && !pricer->prices->prefers_computed))
        return;
    if (is_estimate)
        call->cost_source = SB_COST_GUESSED;
    if (call->usage)
        compute(pricer, event, has_good_figure);
}

static void settle_run(const struct prices *prices, struct event *event)
{
    sb_agent_run_complete *run = &event->run;
    bool is_estimate = event->traits & EVENT_LAUREN_FORM;

    if (run->cost_source != SB_COST_REPORTED || !(is_estimate || prices->prefers_computed))
        return;
    run->reported_cost_picousd = run->total_cost_picousd;
    if (is_estimate)
        run->cost_source = SB_COST_GUESSED;
}

void pricer_apply(struct pricer *pricer, struct event *event)
{
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        settle_call(pricer, event);
    else
        settle_run(pricer->prices, event);
}
