/* All that the options of `signalbus report` and the config come to. */
#ifndef HOST_REPORT_JOB_H
#define HOST_REPORT_JOB_H

#include "price/prices.h"
#include "report/formats.h"

struct report_format {
    void (*write)(struct report *report, GString *out);
    bool is_for_people;
    bool has_one_table; /* And so no overview. */
};

struct report_job {
    struct config *config; /* NULL if the ledger was named outright. */
    char *path;
    const struct report_format *format;
    GTimeZone *zone;
    struct span span;
    struct report_query query;
    sb_host language;             /* It has the functions for filters alone. */
    struct ledger_filter *filter; /* May be NULL. */

    struct prices *prices; /* NULL without a config, and with `prices_error`. */
    GError *prices_error;
    bool prices_again; /* If so, there are prices, and the next two say how. */
    enum reprice_cause cause;
    bool is_dry_run;
};

/* `job` starts as zeros. Clear it after a failure too. */
bool job_prepare(struct report_job *job, int argc, char **argv, GError **error);
void job_clear(struct report_job *job);

#endif
