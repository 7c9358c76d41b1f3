/* The numbers that both `status` and /metrics show. Each list ends with a NULL key. */
#ifndef HOST_DAEMON_FIGURES_H
#define HOST_DAEMON_FIGURES_H

#include <stddef.h>
#include <stdint.h>

struct figure {
    const char *key;
    size_t offset;
    const char *metric;
    const char *help;
};

/* Of a struct intake_status. */
extern const struct figure event_figures[];
extern const struct figure otlp_figures[];

/* Of a struct instance_status. */
extern const struct figure plugin_figures[];

/* Of a struct transform_status. */
extern const struct figure transform_figures[];

static inline uint64_t figure_value(const struct figure *figure, const void *numbers)
{
    return *(const uint64_t *)((const char *)numbers + figure->offset);
}

#endif
