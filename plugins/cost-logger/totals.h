/* Exact sums of calls, by model and by agent. Each keeps 10,000 names of up to
 * 256 bytes; the calls of any others are summed in one row. */
#ifndef COST_LOGGER_TOTALS_H
#define COST_LOGGER_TOTALS_H

#include <signalbus/host.h>
#include <signalbus/text.h>
#include <stdbool.h>

struct totals;

struct totals *totals_new(void);
void totals_free(struct totals *totals);

/* `sign` is 1, or -1 to take the call out again. */
void totals_add(struct totals *totals, const sb_model_call_complete *call, int sign);

/* Appends the tables. */
void totals_print(const struct totals *totals, GString *out);

/* The saved state. Loading fails on a newer format. */
void totals_save(const struct totals *totals, const sb_host *host);
bool totals_load(struct totals *totals, sb_str saved);

#endif
