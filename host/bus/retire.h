/* Frees what a change has replaced, once no emit is reading it. */
#ifndef BUS_RETIRE_H
#define BUS_RETIRE_H

#include <stddef.h>

/* The start of each allocation that emits read without a lock. */
struct bus_block {
    struct bus_block *next_retired;
    size_t size;
};

struct bus_retired {
    struct bus_block *blocks;
    size_t new_bytes; /* Added since the last sweep. */
};

void bus_retired_add(struct bus_retired *retired, struct bus_block *block);

/* Once enough has gathered to be worth a heavy fence, frees each block that no
 * frame holds. New emits must no longer be able to find any of them. */
void bus_retired_sweep(struct bus_retired *retired);

void bus_retired_free_all(struct bus_retired *retired);

#endif
