#include "journal/reader.h"

#include <signalbus/text.h>

enum {
    READ_AHEAD = 32 << 10
};

void reader_init(struct reader *reader, struct store store)
{
    *reader = (struct reader){
        .store = store,
        .window = g_string_new(NULL),
        .labels = g_array_new(false, false, sizeof(sb_label)),
        .forms = event_forms_new(),
    };
}

void reader_clear(struct reader *reader)
{
    store_close(&reader->store);
    g_string_free(reader->window, true);
    g_array_unref(reader->labels);
    event_forms_free(reader->forms);
}

/* Never reads past `limit`, where bytes may still change. */
static const char *bytes_at(struct reader *reader, uint64_t offset, size_t len, uint64_t limit)
{
    GString *window = reader->window;

    if (offset >= reader->window_at && offset + len <= reader->window_at + window->len)
        return window->str + (offset - reader->window_at);
    g_string_set_size(window, MIN(MAX(len, READ_AHEAD), limit - offset));
    reader->window_at = offset;
    if (store_read(&reader->store, window->str, window->len, offset))
        return window->str;
    reader->error = errno;
    g_string_truncate(window, 0);
    return NULL;
}

/* The next place after `offset`, which is in the window, where a batch could start. */
static uint64_t next_candidate(const struct reader *reader, uint64_t offset)
{
    const GString *window = reader->window;
    size_t from = offset - reader->window_at + 1;
    const char *found = memchr(window->str + from, BATCH_MARKER[0], window->len - from);

    return reader->window_at + (found ? (size_t)(found - window->str) : window->len);
}

const struct batch *reader_next(struct reader *reader, uint64_t offset, uint64_t limit,
                                uint32_t kinds)
{
    reader->error = 0;
    for (; offset + sizeof(struct batch) <= limit; offset = next_candidate(reader, offset)) {
        const struct batch *batch = (const void *)bytes_at(reader, offset, sizeof *batch, limit);

        if (!batch)
            return NULL;
        if (!batch_header_is_sound(batch, offset) || batch_end(batch).offset > limit)
            continue;
        if (!(batch->kinds & kinds))
            return batch;
        batch = (const void *)bytes_at(reader, offset, sizeof *batch + batch->records_size, limit);
        if (!batch || batch_records_are_sound(batch))
            return batch;
    }
    return NULL;
}

static bool visit_batch(struct reader *reader, const struct batch *batch, struct place *at,
                        const uint32_t *kinds, reader_visitor visit, void *data)
{
    uint64_t next_seq = batch->first_seq;
    struct event event;

    RECORD_FOR_EACH (record, batch_records(batch), batch_records_end(batch)) {
        uint64_t seq = next_seq++;

        if (seq < at->seq || !(*kinds & 1U << record->kind))
            continue;
        *at = (struct place){batch->position, seq};
        if (!batch_read_event(batch, record, seq, &event, reader->labels) ||
            (record->kind == SB_KIND_AMENDMENT && !record_read_forms(&event, reader->forms)))
            continue;
        if (!visit(&event, data))
            return false;
    }
    return true;
}

bool reader_visit(struct reader *reader, struct place *at, uint64_t until, uint64_t limit,
                  const uint32_t *kinds, reader_visitor visit, void *data)
{
    while (at->offset < MIN(until, limit)) {
        const struct batch *batch = reader_next(reader, at->offset, limit, *kinds);

        if (!batch) {
            at->offset = reader->error ? at->offset : limit;
            return !reader->error;
        }
        if (at->seq && batch->first_seq > at->seq)
            reader->lost += batch->first_seq - at->seq;
        if (batch->kinds & *kinds && !visit_batch(reader, batch, at, kinds, visit, data))
            return false;
        *at = (struct place){batch_end(batch).offset, MAX(at->seq, batch_end(batch).seq)};
    }
    return true;
}
