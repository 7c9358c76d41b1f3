#include "input/emitted.h"

#include "base/log.h"

struct emitted_source {
    struct source source;
    sb_str id;
    uint32_t hops;
};

static void stamp(struct source *source, struct event *event, sb_str text, uint64_t offset)
{
    const struct emitted_source *emitted = (const struct emitted_source *)source;

    event->hops = (uint8_t)emitted->hops;
    if (event->base.id.len == 0 && emitted->id.len > 0)
        event->base.id = emitted->id;
}

/* Workers check what they emit, so this takes one whose memory is corrupt. */
static void refused(struct source *source, uint64_t line, struct refusal refusal)
{
    log_line("an emitted event was refused: %s", refusal.cause);
}

void emitted_decode(struct decoder *decoder, sb_str json, sb_str id, uint32_t hops)
{
    /* As an item of an array, no line of it can be taken for the start of another event. */
    struct emitted_source emitted = {{refused, stamp, .framer.in_array = true}, id, hops};

    decoder_feed(decoder, &emitted.source, json, false);
}
