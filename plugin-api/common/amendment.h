/* What the plugins that take amendments share. */
#ifndef COMMON_AMENDMENT_H
#define COMMON_AMENDMENT_H

#include <signalbus/host.h>

/* The later of its forms. Either tells the kind, key, id and time of what is amended. */
static inline const sb_event *amended_event(const sb_amendment *amendment)
{
    return amendment->now ? amendment->now : amendment->was;
}

/* Registers for the four types that can be amended. */
static inline sb_status on_ended_events(const sb_host *host, sb_handler handler, void *user)
{
    static const char *const types[] = {SB_MODEL_CALL_COMPLETE, SB_MODEL_CALL_FAILED,
                                        SB_TOOL_CALL_COMPLETE, SB_AGENT_RUN_COMPLETE};

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (host->on(host, types[i], handler, user) != SB_OK)
            return SB_FAIL;
    }
    return SB_OK;
}

/* As sb_host.on_listed, and also for the amendments of those events. */
static inline sb_status on_listed_and_amendments(const sb_host *host, sb_handler handler,
                                                 void *user)
{
    if (host->on_listed(host, handler, user) != SB_OK)
        return SB_FAIL;
    if (host->handler_count(host, SB_AMENDMENT) > 0)
        return SB_OK;
    return host->on(host, SB_AMENDMENT, handler, user);
}

#endif
