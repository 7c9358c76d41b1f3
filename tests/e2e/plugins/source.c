/* Emits `total` numbered events from a timer, and logs a line for each if asked to. */
#include <signalbus/plugin.h>
#include <stdio.h>
#include <unistd.h>

enum {
    EVENTS_PER_TICK = 10
};

static const sb_option options[] = {
    {.name = "total", .type = SB_OPT_INT, .fallback = "0"},
    {.name = "syncs",
     .type = SB_OPT_INT,
     .fallback = "0",
     .help = "Twice in each call of the timer."},
    {.name = "saves",
     .type = SB_OPT_INT,
     .fallback = "0",
     .help = "Keeps its count as saved state."},
    {.name = "consumes",
     .type = SB_OPT_INT,
     .fallback = "0",
     .help = "Handles each event, slowly."},
    {.name = "logs", .type = SB_OPT_INT, .fallback = "0", .help = "Instead of emitting."},
    {0},
};

static long emitted;

static int64_t option(const sb_host *host, const char *name)
{
    return host->option(host, name).integer;
}

static sb_status emit_some(const sb_host *host)
{
    char json[1200];

    for (int i = 0; i < EVENTS_PER_TICK / 2 && emitted < option(host, "total"); i++) {
        int len = snprintf(json, sizeof json,
                           "{\"type\":\"Tick\",\"id\":\"%ld\",\"pad\":\"%01000d\"}", emitted++, 0);

        if (option(host, "logs"))
            host->log(host, "%s", json);
        else if (host->emit_json(host, json, (size_t)len) != SB_OK)
            return SB_FAIL;
    }
    if (option(host, "saves"))
        host->save_state(host, &emitted, sizeof emitted);
    return option(host, "syncs") ? host->sync(host) : SB_OK;
}

static sb_status tick(const sb_host *host, void *user)
{
    sb_status status = emit_some(host);

    return status == SB_OK ? emit_some(host) : status;
}

static sb_status count(const sb_host *host, void *user)
{
    char text[32];

    host->respond(host, 200, "text/plain", text,
                  (size_t)snprintf(text, sizeof text, "%ld", emitted));
    return SB_OK;
}

static sb_status consume(const sb_host *host, const sb_event *event, void *user)
{
    usleep(500);
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    sb_str saved = host->saved_state(host);

    if (saved.len == sizeof emitted)
        memcpy(&emitted, saved.ptr, saved.len);
    if (option(host, "consumes"))
        host->on(host, "Tick", consume, NULL);
    host->serve(host, "/count", count, NULL);
    return host->every(host, 1, tick, NULL);
}

SB_PLUGIN(.name = "source", .options = options, .init = init);
