/* A run of records with consecutive `seq`, under checksums. It names its own
 * position, so the old content of a reused segment is never taken for new. */
#ifndef HOST_JOURNAL_BATCH_H
#define HOST_JOURNAL_BATCH_H

#include "event/record.h"

/* A place in the journal. Records of the batch at `offset` that come before
 * `seq` are behind it. A `seq` of 0 means that `offset` may be inside a batch. */
struct place {
    uint64_t offset;
    uint64_t seq;
};

/* The records follow it. */
struct __attribute__((packed, may_alias)) batch {
    char marker[4];
    uint32_t header_crc; /* Of the rest of this header. */
    uint32_t records_crc;
    uint32_t records_size;
    uint32_t count;
    uint32_t kinds; /* A bit for each SB_KIND_... among its records. */
    uint64_t position;
    uint64_t first_seq;
    uint64_t session; /* Random for each start of the host; with `seq`, an event's key. */
    int64_t arrival_ns;
};

/* No UTF-8 text holds the byte 0xff. */
#define BATCH_MARKER "\xffSB1"

enum {
    BATCH_ALL_KINDS = (1 << EVENT_KINDS) - 1,
    BATCH_WITH_MEMOS = BATCH_ALL_KINDS | 1 << EVENT_MEMO,
    BATCH_MAX_SIZE = 64 << 20
};

/* Completes a header whose position, first_seq, session and arrival_ns are set,
 * for as many of the records as make a batch of handy size, and at least one. */
void batch_seal(struct batch *batch, const char *records, const char *end);

bool batch_header_is_sound(const struct batch *batch, uint64_t position);
bool batch_records_are_sound(const struct batch *batch);

static inline const char *batch_records(const struct batch *batch)
{
    return (const char *)(batch + 1);
}

static inline const char *batch_records_end(const struct batch *batch)
{
    return batch_records(batch) + batch->records_size;
}

static inline struct place batch_end(const struct batch *batch)
{
    return (struct place){batch->position + sizeof *batch + batch->records_size,
                          batch->first_seq + batch->count};
}

/* Reads one of its records, and gives the event its `seq` and key. */
bool batch_read_event(const struct batch *batch, const struct record *record, uint64_t seq,
                      struct event *event, GArray *labels);

#endif
