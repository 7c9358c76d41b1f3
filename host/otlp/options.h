/* The settings of [otlp]. Immutable, so threads share them. */
#ifndef HOST_OTLP_OPTIONS_H
#define HOST_OTLP_OPTIONS_H

#include "config/config.h"

#include <stdatomic.h>

enum {
    OPTIONS_MAX_LABELS = 16
};

/* Whether a producer's input count holds its cached tokens. */
enum cache_convention {
    CACHE_INCLUDED,
    CACHE_SEPARATE,
    CACHE_BY_DIALECT
};

struct label_rule {
    sb_str name;
    sb_str attribute;
};

struct options {
    atomic_int references;
    struct settings *settings;
    GStringChunk *text;
    struct label_rule labels[OPTIONS_MAX_LABELS];
    size_t label_count;
    uint64_t label_lengths; /* A bit for the length of each attribute, modulo 64. */
    bool tool_arguments;
};

struct options *options_load(const struct config *config, GError **error);
struct options *options_ref(struct options *options);
void options_unref(struct options *options);

/* What the config says of the service or the instrumentation scope with that name. */
enum cache_convention options_cache_convention(const struct options *options, sb_str source);

#endif
