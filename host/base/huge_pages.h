#ifndef HOST_BASE_HUGE_PAGES_H
#define HOST_BASE_HUGE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

/* For a large table that is read at random, once all of it will be in use anyway:
 * with small pages, each look-up also misses the processor's cache of pages.
 * A kernel that cannot do it leaves the memory as it is. */
static inline void huge_pages_collapse(void *memory, size_t size)
{
    enum {
        HUGE_PAGE = 2 << 20,
        COLLAPSE = 25 /* MADV_COLLAPSE, from Linux 6.1, which glibc 2.36 does not name. */
    };
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

    if (size >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, COLLAPSE);
}

#endif
