/* The instrumentation scopes whose spans or log records seemed to be model calls, and were not
 * understood. Its size is fixed. For one thread at a time. */
#ifndef HOST_OTLP_IGNORED_SCOPES_H
#define HOST_OTLP_IGNORED_SCOPES_H

#include "common/json_writer.h"

enum {
    IGNORED_SCOPES_MOST = 16, /* Later ones are counted together. */
    IGNORED_SCOPES_NAME_SIZE = 96
};

struct ignored_scope {
    char name[IGNORED_SCOPES_NAME_SIZE]; /* Printable ASCII. */
    uint64_t items;
};

/* Starts zeroed, and may be copied. */
struct ignored_scopes {
    size_t count;
    struct ignored_scope of[IGNORED_SCOPES_MOST + 1];
};

void ignored_scopes_add(struct ignored_scopes *scopes, sb_str name, uint64_t items);
void ignored_scopes_merge(struct ignored_scopes *scopes, const struct ignored_scopes *more);

/* Appends a paragraph, or nothing. */
void ignored_scopes_write_text(const struct ignored_scopes *scopes, GString *out);

/* An array of {scope, items}. */
void ignored_scopes_write_json(const struct ignored_scopes *scopes, struct json_writer *json,
                               const char *key);

#endif
