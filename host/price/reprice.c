#include "price/reprice.h"

struct repricer {
    struct pricer *pricer;
    struct event event;
};

struct repricer *repricer_new(struct prices *prices)
{
    struct repricer *repricer = g_new(struct repricer, 1);

    repricer->pricer = pricer_new(prices);
    pricer_silence(repricer->pricer);
    return repricer;
}

void repricer_free(struct repricer *repricer)
{
    pricer_free(repricer->pricer);
    g_free(repricer);
}

/* Prices it as on its arrival, with the producer's estimate or, given 0, with no figure. */
static const sb_model_call_complete *price_as_new(struct repricer *repricer,
                                                  const sb_model_call_complete *call,
                                                  int64_t estimate_picousd)
{
    struct event *event = &repricer->event;

    event_init(event, SB_KIND_MODEL_CALL_COMPLETE);
    event->call = *call;
    event_add_usage(event);
    usage_copy(&event->store, call->usage); /* The pricer rewrites its lists. */
    event->call.priced_as = (sb_str){0};
    event->call.cost_note = (sb_str){0};
    event->call.cost_is_estimate = estimate_picousd > 0;
    event_set_cost(event, estimate_picousd, estimate_picousd ? SB_COST_REPORTED : SB_COST_UNPRICED);
    pricer_apply(repricer->pricer, event);
    return &event->call;
}

static const sb_model_call_complete *price_estimate(struct repricer *repricer,
                                                    const sb_model_call_complete *call)
{
    const sb_model_call_complete *priced = price_as_new(repricer, call, call->cost_picousd);

    if (priced->cost_source != SB_COST_REPORTED || call->cost_source == SB_COST_REPORTED)
        return priced;
    /* The estimate was a guess because nobody listed the model, and is no better now. */
    priced = price_as_new(repricer, call, 0);
    if (priced->cost_source == SB_COST_UNPRICED)
        return call;
    repricer->event.call.reported_cost_picousd = call->cost_picousd;
    return priced;
}

/* The rates may have been another host's, so the amount could not be made again. */
static void keep_as_guess(struct event *event, const sb_model_call_complete *call)
{
    event->call.priced_as = call->priced_as;
    event_set_cost(event, call->cost_picousd, SB_COST_GUESSED);
}

const sb_model_call_complete *repricer_apply(struct repricer *repricer,
                                             const sb_model_call_complete *call)
{
    bool is_reported = call->cost_source == SB_COST_REPORTED;
    bool is_producers_guess = call->cost_source == SB_COST_GUESSED && !call->priced_as.len;

    if (!call->usage || (is_reported && !call->cost_is_estimate))
        return call;
    if (is_reported || is_producers_guess)
        return price_estimate(repricer, call);
    const sb_model_call_complete *priced = price_as_new(repricer, call, 0);
    if (priced->cost_source != SB_COST_UNPRICED || call->cost_source == SB_COST_UNPRICED)
        return priced;
    if (call->cost_is_estimate && call->reported_cost_picousd) {
        price_as_new(repricer, call, call->reported_cost_picousd);
        repricer->event.call.reported_cost_picousd = 0;
    } else {
        keep_as_guess(&repricer->event, call);
    }
    return priced;
}
