#include "input/stream.h"

#include <signalbus/text.h>

void stream_add(struct stream *stream, sb_str text)
{
    if (!stream->unread)
        stream->unread = g_string_new(NULL);
    sb_text_add(stream->unread, text.ptr, text.len);
}

static void seal(struct stream *stream, const struct parcel *parcel)
{
    for (const struct chunk *chunk = parcel->first; chunk && stream->seal; chunk = chunk->next)
        stream->seal(stream, chunk->records);
}

static struct parcel hand_over(struct stream *stream, struct intake *intake,
                               struct decoder *decoder)
{
    struct parcel parcel = decoder_take(decoder);

    intake_return(intake, decoder);
    seal(stream, &parcel);
    return parcel;
}

struct parcel stream_decode(struct stream *stream, struct intake *intake, struct claim claim,
                            bool is_last)
{
    struct decoder *decoder = intake_borrow(intake);
    sb_str text = stream->unread ? sb_text_view(stream->unread) : sb_str_of("");

    decoder->parcel.claim = claim;
    size_t used = decoder_feed(decoder, &stream->source, text, is_last);
    /* An idle stream keeps no buffer. */
    if (used == text.len)
        stream_clear(stream);
    else if (used > 0)
        g_string_erase(stream->unread, 0, (gssize)used);
    return hand_over(stream, intake, decoder);
}

struct parcel stream_decode_more(struct stream *stream, struct intake *intake, sb_str text,
                                 struct parsed *parsed, bool is_last)
{
    if (stream_unread_size(stream) > 0) {
        stream_add(stream, text);
        return stream_decode(stream, intake, (struct claim){0}, is_last);
    }
    struct decoder *decoder = intake_borrow(intake);
    decoder->parsed = parsed;
    size_t used = decoder_feed(decoder, &stream->source, text, is_last);
    decoder->parsed = NULL;
    if (used < text.len)
        stream_add(stream, (sb_str){text.ptr + used, text.len - used});
    return hand_over(stream, intake, decoder);
}

bool stream_is_at_rest(const struct stream *stream)
{
    return stream_unread_size(stream) == 0 && source_is_at_rest(&stream->source);
}

void stream_adopt_trial(struct stream *stream, const struct source *trial,
                        const struct parcel *parcel)
{
    stream->source.consumed = trial->consumed;
    stream->source.framer.lines += trial->framer.lines;
    seal(stream, parcel);
}

void stream_clear(struct stream *stream)
{
    if (stream->unread)
        g_string_free(g_steal_pointer(&stream->unread), true);
}
