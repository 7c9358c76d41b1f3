#include "daemon/reload_prices.h"

#include "base/lock.h"
#include "base/log.h"
#include "price/date.h"
#include "price/prices.h"

bool daemon_reload_prices(struct daemon *daemon, GString *reply, GError **error)
{
    LOCKED(&daemon->reloading);
    struct prices *old = intake_prices(daemon->context.intake);
    struct prices *new = prices_with_installed(old, daemon->policy->state_dir, error);

    prices_unref(old);
    if (!new)
        return false;
    log_info("using the prices of %s", price_date_text(prices_date_ns(new)).text);
    intake_set_prices(daemon->context.intake, new);
    g_string_append(reply, "The daemon uses them now.\n");
    return true;
}
