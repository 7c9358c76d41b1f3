/* Fails each Early event in the next flush, and asks to retry a Late event once. */
#include <signalbus/plugin.h>
#include <stdbool.h>

static sb_key early;
static bool holds_early;
static bool has_retried;

static sb_status hold(const sb_host *host, const sb_event *event, void *user)
{
    early = event->key;
    holds_early = true;
    return SB_OK;
}

static sb_status retry_once(const sb_host *host, const sb_event *event, void *user)
{
    sb_status status = has_retried ? SB_OK : SB_RETRY;

    has_retried = true;
    return status;
}

static sb_status flush(const sb_host *host, void *user)
{
    if (holds_early)
        host->settle(host, early, SB_FAIL);
    holds_early = false;
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    host->on(host, "Early", hold, NULL);
    return host->on(host, "Late", retry_once, NULL);
}

SB_PLUGIN(.name = "late", .init = init, .flush = flush);
