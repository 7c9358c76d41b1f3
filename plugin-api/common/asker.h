/* What the plugins that answer /v1/budget share. */
#ifndef COMMON_ASKER_H
#define COMMON_ASKER_H

#include <signalbus/host.h>

/* In a responder: the asker's value of an event's field, or NULL. It suits sb_host.rules_out. */
static inline const char *asker_field(const sb_host *host, const char *field)
{
    const char *value = host->parameter(host, field);

    if (!value && strcmp(field, "agent_id") == 0)
        return host->parameter(host, "run");
    if (!value && strcmp(field, "agent_name") == 0)
        return host->parameter(host, "agent");
    return value;
}

#endif
