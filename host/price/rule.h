/* The price file's tests on a name. Names are valid UTF-8 in lower case. */
#ifndef HOST_PRICE_RULE_H
#define HOST_PRICE_RULE_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

enum rule_kind {
    RULE_NEVER, /* Absent, or of a kind that we do not know. */
    RULE_EQUALS,
    RULE_STARTS_WITH,
    RULE_ENDS_WITH,
    RULE_CONTAINS,
    RULE_REGEX,
    RULE_OR,
    RULE_AND,
    RULE_KINDS
};

struct rule {
    enum rule_kind kind;
    uint32_t part_count;
    sb_str text; /* For RULE_REGEX, what every match starts with; often empty. */
    union {
        GRegex *regex;
        struct rule *parts;
    };
};

/* `name` ends with a NUL. */
bool rule_accepts(const struct rule *rule, sb_str name);

/* Whether it accepts `name` as a spelling of what it describes. A rule for
 * "claude-opus-4-1..." is sure of claude-opus-4-1-20250805, and not of claude-opus-4-10. */
bool rule_is_sure(const struct rule *rule, sb_str name);

/* The plain text that a match of `pattern` must start with, as a part of it. */
sb_str rule_regex_prefix(sb_str pattern);

#endif
