/* The price file's description of where a provider's responses keep their counts. */
#ifndef HOST_PRICE_EXTRACTOR_H
#define HOST_PRICE_EXTRACTOR_H

#include "price/rule.h"
#include "json/json.h"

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
    bool is_required;
};

struct extractor {
    const char *flavor;         /* Which of the provider's APIs, such as "chat". */
    struct extractor_path root; /* From the response to its usage object. */
    struct extractor_mapping *mappings;
    uint32_t mapping_count;
};

/* The value that `path` leads to from `value`, or NULL. */
const struct json *extractor_follow(struct json_parser *parser, const struct json *value,
                                    const struct extractor_path *path);

#endif
