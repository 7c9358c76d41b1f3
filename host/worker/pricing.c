/* Lets a plugin price stored calls again, at the prices that the host has in force. */
#include "price/reprice.h"
#include "worker/internal.h"

struct worker_prices {
    uint64_t digest;
    GBytes *packed;            /* Until a call needs them: most plugins never pay for the table. */
    struct repricer *repricer; /* NULL before that, and if they could not be loaded. */
};

static void forget_prices(struct worker_prices *prices)
{
    g_clear_pointer(&prices->packed, g_bytes_unref);
    g_clear_pointer(&prices->repricer, repricer_free);
}

static uint64_t api_prices_digest(const sb_host *host)
{
    struct worker *worker = worker_of(host);
    struct worker_prices *prices = worker->prices;
    const struct message *reply = &worker->message;

    if (worker->control->phase == PHASE_CHECK ||
        !send_and_wait(worker, LINK_ASK_PRICES, prices->digest, (sb_str){0})) {
        host->fail(host, SB_FAIL, "the host's prices are not available");
        return 0;
    }
    if (reply->number != prices->digest) {
        forget_prices(prices);
        prices->digest = reply->number;
        prices->packed = g_bytes_new(reply->body->str, reply->body->len);
    }
    return prices->digest;
}

/* A price file that has changed since the host read it is not in force until the next reload. */
static void load_prices(const sb_host *host, struct worker_prices *prices)
{
    g_autoptr(GBytes) packed = g_steal_pointer(&prices->packed);
    g_autoptr(GError) error = NULL;
    struct prices *loaded = prices_unpack(packed, &error);

    if (loaded && prices_digest(loaded) == prices->digest)
        prices->repricer = repricer_new(loaded);
    else
        host->log(host, "prices no stored call until the next reload: %s",
                  error ? error->message : "the price file has changed");
    g_clear_pointer(&loaded, prices_unref);
}

static const sb_model_call_complete *api_price(const sb_host *host,
                                               const sb_model_call_complete *call)
{
    struct worker_prices *prices = worker_of(host)->prices;

    if (!call || call->base.size < sizeof *call || call->base.kind != SB_KIND_MODEL_CALL_COMPLETE ||
        (call->usage && call->usage->size < sizeof *call->usage)) {
        host->fail(host, SB_FAIL, "price: expected a call with its kind and its sizes set");
        return NULL;
    }
    if (prices->digest == 0)
        api_prices_digest(host);
    if (prices->packed)
        load_prices(host, prices);
    if (!prices->repricer) {
        host->fail(host, SB_FAIL, "the host's prices are not available");
        return NULL;
    }
    return repricer_apply(prices->repricer, call);
}

void pricing_init(struct worker *worker)
{
    worker->plugin.api.prices_digest = api_prices_digest;
    worker->plugin.api.price = api_price;
    worker->prices = g_new0(struct worker_prices, 1);
}

void pricing_clear(struct worker *worker)
{
    forget_prices(worker->prices);
    g_free(worker->prices);
}
