/* A condition on events: cost_usd > 0.5 and labels.team == "search". */
#ifndef HOST_EXPR_FILTER_H
#define HOST_EXPR_FILTER_H

#include "expr/path.h"

#include <stdbool.h>

struct filter;

/* For `types`, see path_compile(). An error names the column. */
struct filter *filter_compile(const char *text, const char *const *types, GError **error);
void filter_free(struct filter *filter);

/* The same with `functions`, which may be NULL. See sb_host.filter_new. */
struct filter *filter_compile_terms(const char *text, const char *const *types,
                                    const sb_function *functions, GError **error);

/* A NULL filter matches everything. */
bool filter_matches(const struct filter *filter, const sb_event *event, struct scratch *scratch);

/* The same, but of an amendment it takes away each form that does not match, and says whether
 * any is left. So a total of what passes the filter stays right. */
bool filter_admits(const struct filter *filter, sb_event *event, struct scratch *scratch);

/* Whether no event with the fields that `known` gives can match. See sb_host.rules_out. */
bool filter_rules_out(const struct filter *filter, const sb_host *host,
                      const char *(*known)(const sb_host *host, const char *field));

#endif
