#include "input/stream.h"

#include "base/io.h"

#include <signalbus/text.h>
#include <unistd.h>

enum {
    PIECE = 256 << 10, /* Text and records of this much stay in the processor's cache. */
    BURST = 2 << 20,   /* So much that is waiting already shares one sync. */
};

ssize_t stream_read_onto(GString *text, int fd, uint64_t most)
{
    size_t wanted = MIN(most, PIECE);
    char *room = sb_text_reserve(text, wanted);
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, room, wanted));

    sb_text_end(text, room + MAX(count, 0));
    return count;
}

static GString *unread_of(struct stream *stream)
{
    return stream->unread ? stream->unread : (stream->unread = g_string_new(NULL));
}

ssize_t stream_read(struct stream *stream, int fd, uint64_t most)
{
    ssize_t total = stream_read_onto(unread_of(stream), fd, most);

    for (ssize_t count = total;
         count > 0 && (size_t)total < MIN(most, BURST) && io_readable(fd, 0);) {
        count = stream_read_onto(stream->unread, fd, most - (size_t)total);
        total += MAX(count, 0);
    }
    return total;
}

void stream_add(struct stream *stream, sb_str text)
{
    sb_text_add(unread_of(stream), text.ptr, text.len);
}

static bool submit_records(struct stream *stream, struct intake *intake, struct decoder *decoder,
                           GError **error)
{
    if (stream->seal)
        stream->seal(stream, decoder->records);
    return intake_submit(intake, decoder, false, &stream->counts, error);
}

bool stream_is_at_rest(const struct stream *stream)
{
    return !(stream->unread && stream->unread->len) && source_is_at_rest(&stream->source);
}

bool stream_submit_trial(struct stream *stream, struct intake *intake, struct decoder *decoder,
                         const struct source *trial, GError **error)
{
    stream->source.consumed += trial->consumed;
    stream->source.framer.lines += trial->framer.lines;
    return submit_records(stream, intake, decoder, error);
}

bool stream_submit(struct stream *stream, struct intake *intake, bool is_last, GError **error)
{
    if (!stream->unread)
        return true;
    struct source before = stream->source;
    struct decoder *decoder = intake_borrow(intake);
    size_t used = decoder_feed(decoder, &stream->source, sb_text_view(stream->unread), is_last);
    bool ok = submit_records(stream, intake, decoder, error);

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
