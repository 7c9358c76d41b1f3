/* Reads batches from a store, and steps over damage. For one thread at a time. */
#ifndef HOST_JOURNAL_READER_H
#define HOST_JOURNAL_READER_H

#include "journal/batch.h"
#include "journal/store.h"

struct reader {
    struct store store;
    GString *window; /* Bytes read ahead. */
    uint64_t window_at;
    GArray *labels;
    struct event_forms *forms;
    uint64_t lost; /* Events that reader_visit() found to be missing. */
    int error;     /* The errno of a read that failed, or 0. */
};

void reader_init(struct reader *reader, struct store store);
void reader_clear(struct reader *reader);

/* The first sound batch that starts at `offset` or later and ends by `limit`;
 * it lives until the next call. A position past `offset` means damage. Its
 * records are there only if it has one of `kinds`. NULL if there is none, or
 * if `reader->error` is set. */
const struct batch *reader_next(struct reader *reader, uint64_t offset, uint64_t limit,
                                uint32_t kinds);

/* Returns false to stop before the event counts as passed. */
typedef bool (*reader_visitor)(struct event *event, void *data);

/* Visits each event of one of `*kinds`, which a visitor may add to, in the batches
 * from `*at` that start before `until`, and moves `*at` on. False if it was stopped, or a read
 * failed. */
bool reader_visit(struct reader *reader, struct place *at, uint64_t until, uint64_t limit,
                  const uint32_t *kinds, reader_visitor visit, void *data);

#endif
