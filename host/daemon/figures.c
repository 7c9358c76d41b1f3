#include "daemon/figures.h"

#include "supervise/instance.h"

// clang-format off
#define INPUT(member) offsetof(struct intake_status, member)
#define PLUGIN(member) #member, offsetof(struct instance_status, member)
#define TRANSFORM(member) #member, offsetof(struct transform_status, member)

const struct figure event_figures[] = {
    {"accepted", INPUT(counts.accepted), "events_accepted_total", "Events that were journalled, or that a transform dropped."},
    {"duplicates", INPUT(counts.duplicates), "events_duplicate_total", "Events whose id had been seen."},
    {"refused", INPUT(refused), "events_refused_total", "Events that were malformed."},
    {0},
};

const struct figure otlp_figures[] = {
    {"mapped", INPUT(otlp.mapped)},
    {"ignored", INPUT(otlp.ignored)},
    {"repeated", INPUT(otlp.repeated)},
    {"rejected", INPUT(otlp.rejected)},
    {0},
};

const struct figure plugin_figures[] = {
    {PLUGIN(backlog), "plugin_backlog", "Events in the journal that the plugin has yet to pass."},
    {PLUGIN(handled), "plugin_handled_total", "Events that the plugin acknowledged."},
    {PLUGIN(failed), "plugin_failed_total", "Events that the plugin failed or crashed on."},
    {PLUGIN(set_aside), "plugin_set_aside", "Events that wait for a replay."},
    {PLUGIN(lost), "plugin_lost_total", "Events that damage to the journal has cost."},
    {PLUGIN(restarts), "plugin_restarts_total", "Times that its worker was started again."},
    {0},
};

const struct figure transform_figures[] = {
    {TRANSFORM(changed), "transform_changed_total", "Events that the transform changed."},
    {TRANSFORM(dropped), "transform_dropped_total", "Events that the transform dropped."},
    {0},
};
// clang-format on
