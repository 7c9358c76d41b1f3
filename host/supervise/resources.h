/* What a worker and the programs that it has started take of the machine. */
#ifndef HOST_SUPERVISE_RESOURCES_H
#define HOST_SUPERVISE_RESOURCES_H

#include <stdint.h>
#include <sys/types.h>

struct resources {
    uint64_t memory_bytes; /* Resident or swapped, but for libraries and other mapped files. */
    uint64_t cpu_ms;       /* That of programs which have ended too. */
};

/* Of the process and its descendants. Zeros if it has gone. */
struct resources resources_of_process(pid_t pid);

/* A thread has no memory apart from the host's. */
struct resources resources_of_thread(clockid_t cpu_clock);

#endif
