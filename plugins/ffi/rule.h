/* `fail_if` and `retry_if`: a comparison for the function's result, such as "< 0" or "== null". */
#ifndef FFI_RULE_H
#define FFI_RULE_H

#include "types.h"

#include <signalbus/plugin.h>

struct rule {
    unsigned orders; /* A bit for each way in which a result can compare and match. */
    number bound;
};

/* Reads the option. If it is not set, the rule matches nothing. */
sb_status rule_read(const sb_host *host, const char *option, const struct type *result,
                    struct rule *rule);

/* A pointer counts as 0 when it is null. */
bool rule_matches(const struct rule *rule, number result);

#endif
