#include "input/stream.h"

#include <signalbus/text.h>
#include <unistd.h>

/* Text and records of this much stay in the processor's cache. */
enum {
    PIECE = 256 << 10
};

ssize_t stream_read(struct stream *stream, int fd, uint64_t most)
{
    size_t wanted = MIN(most, PIECE);

    if (!stream->unread)
        stream->unread = g_string_new(NULL);
    char *room = sb_text_reserve(stream->unread, wanted);
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, room, wanted));
    sb_text_end(stream->unread, room + MAX(count, 0));
    return count;
}

bool stream_submit(struct stream *stream, struct intake *intake, bool is_last, GError **error)
{
    if (!stream->unread)
        return true;
    struct source before = stream->source;
    struct decoder *decoder = intake_borrow(intake);
    size_t used = decoder_feed(decoder, &stream->source, sb_text_view(stream->unread), is_last);
    bool ok = intake_submit(intake, decoder, false, &stream->counts, error);

    intake_return(intake, decoder);
    if (!ok) {
        stream->source = before;
        return false;
    }
    if (stream->source.refusals > before.refusals)
        intake_count_refused(intake, stream->source.refusals - before.refusals);
    if (used > 0)
        g_string_erase(stream->unread, 0, (gssize)used);
    return true;
}

void stream_clear(struct stream *stream)
{
    if (stream->unread)
        g_string_free(g_steal_pointer(&stream->unread), true);
}
