/* Spares the journal on disk what costs most about writing: new blocks and cold pages.
 * None of it changes what a reader finds. With the journal's lock held. */
#ifndef HOST_JOURNAL_PAGES_H
#define HOST_JOURNAL_PAGES_H

#include <signalbus/base.h>
#include <stdbool.h>

struct pages {
    uint64_t padded_end;   /* The stream is written, if only with zeros, up to here. */
    bool is_reused;        /* The open segment has its blocks from an earlier use. */
    uint64_t first_cached; /* The segments before this one were dropped from the cache. */
    int64_t counted_ms;    /* Since then there were `syncs`. */
    unsigned syncs;
    bool is_busy;
};

void pages_note_sync(struct pages *pages);

/* The zeros to write after data that ends at `end`, within its segment. */
sb_str pages_padding(struct pages *pages, uint64_t end, bool may_grow);

/* Drops a few of the segments from `first` up to `end` from the page cache. */
void pages_uncache(struct pages *pages, int folder_fd, uint64_t first, uint64_t end);

#endif
