#include "journal/pages.h"

#include "base/io.h"
#include "common/clock.h"
#include "journal/store.h"

#include <fcntl.h>

enum {
    BLOCK_SIZE = 4 << 10,
    GROWTH_STEP = 1 << 20,
    COUNT_MS = 100,
    BUSY_SYNCS = 100, /* In that time. A disk that is short of bandwidth makes fewer. */
    UNCACHED_AT_ONCE = 2
};

_Static_assert(DISK_SEGMENT % GROWTH_STEP == 0, "padding never passes the end of a segment");

void pages_note_sync(struct pages *pages)
{
    int64_t now_ms = clock_ms();
    int64_t passed_ms = now_ms - pages->counted_ms;

    pages->syncs++;
    if (passed_ms < COUNT_MS)
        return;
    pages->is_busy = (int64_t)pages->syncs * COUNT_MS >= BUSY_SYNCS * passed_ms;
    pages->counted_ms = now_ms;
    pages->syncs = 0;
}

/* A sync that must store a file's new size and blocks takes twice as long, and
 * fallocate() does not spare it that, so a busy file grows in large steps. In a
 * reused file, writing a part of a block would first read the rest from the disk. */
sb_str pages_padding(struct pages *pages, uint64_t end, bool may_grow)
{
    static char zeros[GROWTH_STEP]; /* Not const, so that it takes no room in the binary. */
    uint64_t step = pages->is_reused ? BLOCK_SIZE : pages->is_busy && may_grow ? GROWTH_STEP : 1;

    if (end <= pages->padded_end)
        return (sb_str){0};
    pages->padded_end = (end + step - 1) / step * step;
    return (sb_str){zeros, pages->padded_end - end};
}

/* Delivered events are seldom read again, and their pages are the best for the next
 * segment: memory that was not used lately is slow to touch, most of all in a VM. */
void pages_uncache(struct pages *pages, int folder_fd, uint64_t first, uint64_t end)
{
    char name[SEGMENT_NAME_SIZE];

    pages->first_cached = MAX(pages->first_cached, first);
    for (int i = 0; i < UNCACHED_AT_ONCE && pages->first_cached < end; i++) {
        store_segment_name(name, pages->first_cached++);
        AUTO_FD fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);

        if (fd >= 0)
            posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    }
}
