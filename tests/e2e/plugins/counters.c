/* Counts events in a large table, saves the counters that changed, and serves their sum. */
#include <inttypes.h>
#include <signalbus/plugin.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNTERS = 20000
};

struct counter {
    uint64_t number;
    uint64_t count;
};

static sb_status count(const sb_host *host, const sb_event *event, void *user)
{
    struct counter *counters = user;
    struct counter *counter = &counters[event->seq % COUNTERS];

    counter->count++;
    if (!host->append_state(host, counter, sizeof *counter))
        host->save_state(host, counters, COUNTERS * sizeof *counters);
    return SB_OK;
}

static sb_status answer(const sb_host *host, void *user)
{
    const struct counter *counters = user;
    uint64_t sum = 0;
    char text[32];

    for (size_t i = 0; i < COUNTERS; i++)
        sum += counters[i].count;
    snprintf(text, sizeof text, "%" PRIu64, sum);
    host->respond(host, 200, "text/plain", text, strlen(text));
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct counter *counters = *user = calloc(COUNTERS, sizeof *counters);
    sb_str saved = host->saved_state(host);
    struct counter counter;

    for (size_t i = 0; i < COUNTERS; i++)
        counters[i].number = i;
    for (size_t at = 0; at < saved.len; at += sizeof counter) {
        memcpy(&counter, saved.ptr + at, sizeof counter);
        counters[counter.number] = counter;
    }
    host->serve(host, "/sum", answer, counters);
    return host->on(host, SB_MODEL_CALL_COMPLETE, count, counters);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    free(user);
    return SB_OK;
}

SB_PLUGIN(.name = "counters", .init = init, .fini = fini);
