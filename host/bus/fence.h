/* A memory barrier whose whole cost falls on the rare side.
 *
 * If one thread stores A, calls bus_fence_light and loads B, while another
 * stores B, calls bus_fence_heavy and loads A, at least one of them sees the
 * other's store. This is the pairing that membarrier(2) documents. */
#ifndef BUS_FENCE_H
#define BUS_FENCE_H

#include <stdatomic.h>
#include <stdbool.h>

static inline void bus_fence_light(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

/* Takes some milliseconds the first time if the process has threads. False,
 * with errno set, if the kernel refuses. */
bool bus_fence_prepare(void);

/* False if the kernel refuses, which is said once on stderr. */
bool bus_fence_heavy(void);

#endif
