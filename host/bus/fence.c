/* The heavy side of the barrier in fence.h. */
#include "fence.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool bus_fence_prepare(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

bool bus_fence_heavy(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;

    if (bus_fence_prepare() && syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0)
        return true;
    if (!atomic_flag_test_and_set(&reported))
        fprintf(stderr,
                "signalbus: membarrier: %s; handlers run one by one and old handler lists "
                "stay in memory\n",
                strerror(errno));
    return false;
}
