/* Prints the nanoseconds from each event's `ts` to its handler. */
#include <signalbus/plugin.h>
#include <stdio.h>
#include <time.h>

static sb_status print_age(const sb_host *host, const sb_event *event, void *user)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    printf("%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec - event->ts_ns);
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    return host->on_any(host, print_age, NULL);
}

SB_PLUGIN(.name = "latency", .init = init);
