/* Spans from another host's otlp plugin. Each carries its event in the wire form, which has what
 * the conventions cannot say: every unit, where the cost came from, and amendments. */
#include "common/relay_id.h"
#include "event/foreign_key.h"
#include "event/read.h"
#include "otlp/request.h"

enum {
    HALF_KEY_DIGITS = 16,
    KEY_DIGITS = 2 * HALF_KEY_DIGITS,
};

static bool read_event(struct event_reader *reader, sb_str text, struct event *event)
{
    const uint32_t kinds = EVENT_AMENDED_KINDS | 1 << SB_KIND_AMENDMENT;
    struct refusal refusal;
    const struct json *root = json_parse(reader->json, text, &refusal.cause);

    return root && event_read(reader, root, event, &refusal) && kinds >> event->base.kind & 1 &&
           event->base.id.len > 0;
}

bool relayed_take(struct otlp_request *request, const struct item *item, struct step *step)
{
    sb_str text = item_text(item, FACT_EVENT);
    struct event event;

    if (text.len == 0 || text.len > EVENT_MAX_BYTES)
        return false;
    if (!request->reader) {
        request->reader = g_new(struct event_reader, 1);
        event_reader_init(request->reader, g_time_zone_new_utc());
    }
    text = text_keep(request->text, text);
    if (!read_event(request->reader, text, &event))
        return false;
    step->event = text;
    step_decide(step, ROLE_RELAYED, RULE_RELAYED);
    return true;
}

static uint64_t read_half_key(const char *digits)
{
    uint64_t half = 0;

    for (size_t i = 0; i < HALF_KEY_DIGITS; i++)
        half = half << 4 | (uint64_t)g_ascii_xdigit_value(digits[i]);
    return half;
}

static void take_key_from_id(struct event *event)
{
    sb_str id = event->base.id;
    size_t start = strlen(RELAY_ID_PREFIX "-");

    if (id.len != start + KEY_DIGITS || memcmp(id.ptr, RELAY_ID_PREFIX "-", start) != 0)
        return;
    for (size_t i = start; i < id.len; i++) {
        if (!g_ascii_isxdigit(id.ptr[i]))
            return;
    }
    const char *digits = id.ptr + start;

    event->base.key =
        key_scatter((sb_key){read_half_key(digits), read_half_key(digits + HALF_KEY_DIGITS)});
    event->base.id = (sb_str){0};
    event->traits |= EVENT_HAS_KEY | EVENT_DEDUPLICATE;
}

void relayed_deliver(const struct otlp_request *request, const struct step *step,
                     struct otlp_sink *sink)
{
    struct event event;

    if (!read_event(request->reader, step->event, &event))
        return;
    take_key_from_id(&event);
    sink->deliver(&event, sink->data);
}

void relayed_clear(struct otlp_request *request)
{
    if (!request->reader)
        return;
    g_time_zone_unref(request->reader->zone);
    event_reader_clear(request->reader);
    g_free(request->reader);
}
