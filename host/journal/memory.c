/* Segments in memory. A slot is used again once every reader is past it,
 * because touching fresh pages costs more than all the rest of an append. */
#include "base/hash.h"
#include "base/log.h"
#include "journal/internal.h"

#include <sys/mman.h>
#include <unistd.h>

struct journal *journal_open_memory(void)
{
    int fd = memfd_create("journal", MFD_CLOEXEC);
    struct journal *journal = fd < 0 ? NULL : journal_new(STORE_MEMORY, fd, hash_random());

    if (!journal) {
        log_line("cannot make the journal: %s", g_strerror(errno));
        _exit(1);
    }
    return journal;
}

bool memory_add_segment(struct journal *journal)
{
    _Atomic uint32_t *slots = journal->access.shared->slots;
    GArray *unused = journal->free_slots;
    uint64_t first_needed = journal_oldest_held(journal) / MEMORY_SEGMENT;
    uint32_t slot;

    for (; journal->first_segment < first_needed; journal->first_segment++) {
        slot = slots[journal->first_segment % MEMORY_SLOTS];
        g_array_append_val(unused, slot);
    }
    if (unused->len > 0) {
        slot = g_array_index(unused, uint32_t, unused->len - 1);
        g_array_set_size(unused, unused->len - 1);
    } else if (journal->slots_made < MEMORY_SLOTS) {
        slot = journal->slots_made++;
    } else {
        errno = ENOMEM;
        return false;
    }
    slots[journal->next_segment++ % MEMORY_SLOTS] = slot;
    return true;
}
