/* Adds up the blocks of a pass. A second thread takes the later half of a long one. */
#ifndef LEDGER_SWEEP_H
#define LEDGER_SWEEP_H

#include "ledger/dearest.h"

/* One thing to add up. */
struct sweep_job {
    struct tally *tally;
    struct dearest *dearest; /* May be NULL. */
    bool has_unit;
    enum unit unit;
    struct span period; /* Without a unit, its start is the period of all cells. */
};

void sweep(struct pass *pass, struct sweep_job *jobs, size_t count);

#endif
