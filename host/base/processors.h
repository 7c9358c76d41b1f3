#ifndef HOST_BASE_PROCESSORS_H
#define HOST_BASE_PROCESSORS_H

#include <sched.h>

/* How many processors this process may run on. */
static inline unsigned processors_allowed(void)
{
    cpu_set_t allowed;

    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

#endif
