/* Placeholder until pricing lands: a cost stays as it was reported. */
#include "price/prices.h"

struct prices *prices_load(const struct config *config, GError **error)
{
    return g_atomic_rc_box_alloc0(1);
}

struct prices *prices_ref(struct prices *prices)
{
    return g_atomic_rc_box_acquire((void *)prices);
}

void prices_unref(struct prices *prices)
{
    g_atomic_rc_box_release(prices);
}

struct pricer *pricer_new(struct prices *prices)
{
    return (struct pricer *)prices_ref(prices);
}

void pricer_free(struct pricer *pricer)
{
    prices_unref((struct prices *)pricer);
}

void pricer_apply(struct pricer *pricer, struct event *event)
{
}
