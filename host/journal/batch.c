#include "journal/batch.h"

#include "base/hash.h"

/* Small enough to stay in a reader's cache, and to bound what damage can cost. */
enum {
    HANDY_SIZE = 256 << 10
};

static uint32_t header_crc(const struct batch *batch)
{
    size_t covered = offsetof(struct batch, records_crc);

    return hash_crc(0, (const char *)batch + covered, sizeof *batch - covered);
}

void batch_seal(struct batch *batch, const char *records, const char *end)
{
    batch->records_size = batch->count = batch->kinds = 0;
    RECORD_FOR_EACH (record, records, end) {
        if (batch->count > 0 && batch->records_size + record->size > HANDY_SIZE)
            break;
        batch->records_size += record->size;
        batch->kinds |= 1U << record->kind;
        batch->count++;
    }
    memcpy(batch->marker, BATCH_MARKER, sizeof batch->marker);
    batch->records_crc = hash_crc(0, records, batch->records_size);
    batch->header_crc = header_crc(batch);
}

bool batch_header_is_sound(const struct batch *batch, uint64_t position)
{
    return memcmp(batch->marker, BATCH_MARKER, sizeof batch->marker) == 0 &&
           batch->position == position && batch->records_size <= BATCH_MAX_SIZE &&
           batch->header_crc == header_crc(batch);
}

bool batch_records_are_sound(const struct batch *batch)
{
    return batch->records_crc == hash_crc(0, batch_records(batch), batch->records_size);
}

bool batch_read_event(const struct batch *batch, const struct record *record, uint64_t seq,
                      struct event *event, GArray *labels)
{
    if (!record_read(record, event, labels))
        return false;
    event->base.seq = seq;
    if (!(event->traits & EVENT_HAS_KEY))
        event->base.key = (sb_key){batch->session, seq};
    return true;
}
