/* The price file's description of where a provider's responses keep their counts. */
#ifndef HOST_PRICE_EXTRACTOR_H
#define HOST_PRICE_EXTRACTOR_H

#include "price/rule.h"

/* The member `key` of an object or, with `match`, the first item of a list whose `key` matches. */
struct path_step {
    const char *key;
    const struct rule *match;
};

struct extractor_path {
    struct path_step *steps;
    uint32_t step_count;
};

/* Counts from several mappings to one unit add up. */
struct extractor_mapping {
    struct extractor_path path; /* From the usage object. */
    sb_str unit;
};

/* For one of the provider's APIs. */
struct extractor {
    struct extractor_mapping *mappings;
    uint32_t mapping_count;
};

#endif
