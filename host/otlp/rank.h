/* What an attribute's key tells of it, as one number: its rank. Below RANK_UNKNOWN, a rank is the
 * place of a row in the tables of spellings, and 0 means that the attribute is of no use. */
#ifndef HOST_OTLP_RANK_H
#define HOST_OTLP_RANK_H

#include "otlp/dialects.h"

enum {
    RANK_UNKNOWN = UINT8_MAX,      /* The attribute only goes into a log record's digest. */
    RANK_USAGE = RANK_UNKNOWN + 1, /* Plus the length of the key's prefix. */
    RANK_LOOSE = 1 << 14,          /* Added to the above, if no dialect has that prefix. */
    RANK_LABEL = 1 << 15,          /* Added to any of those. */
};

/* These two are set before main() starts. */
extern const struct spelling *spelling_by_rank[RANK_UNKNOWN];
extern unsigned first_log_rank;

/* For a span's attribute. Sets `*seems_a_count` if no dialect knows it and it seems to count
 * tokens. */
unsigned rank_in_span(sb_str key, bool *seems_a_count);

unsigned rank_in_event(sb_str key);
unsigned rank_in_log(sb_str key);

/* The coding CLIs give their counts no prefix. */
bool rank_is_bare_usage(sb_str key);

#endif
