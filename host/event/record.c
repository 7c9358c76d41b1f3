#include "event/record.h"

#include "event/fields.h"
#include "event/record_values.h"

/* The two tags that belong to no row of the field table. */
enum {
    TAG_TYPE = 1,
    TAG_EXTRA = 2
};

enum {
    WORD = 8,
    STORED_TRAITS = EVENT_HAS_KEY | EVENT_DEDUPLICATE,
    TRAIT_VERSION_2 = 0x80,
};

static const struct field *by_tag[UINT8_MAX + 1];

__attribute__((constructor)) static void index_tags(void)
{
    for (const struct field *field = event_fields; field->name.ptr; field++) {
        if (field->tag)
            by_tag[field->tag] = field;
    }
}

/* Makes room for a tag and `len` more bytes, and returns where those go. */
static inline char *put_tag(GString *out, uint8_t tag, size_t len)
{
    char *at = sb_text_reserve(out, 1 + len);

    *at = (char)tag;
    return at + 1;
}

static inline void put_tagged_number(GString *out, uint8_t tag, uint64_t number)
{
    sb_text_end(out, pack_number(put_tag(out, tag, NUMBER_MAX_BYTES), number));
}

static inline void put_tagged_text(GString *out, uint8_t tag, sb_str text)
{
    sb_text_end(out, pack_text(put_tag(out, tag, NUMBER_MAX_BYTES + text.len + 1), text));
}

static void put_labels(GString *out, uint8_t tag, const sb_event *event)
{
    put_tagged_number(out, tag, event->label_count);
    for (uint32_t i = 0; i < event->label_count; i++) {
        put_text(out, event->labels[i].name);
        put_text(out, event->labels[i].value);
    }
}

static inline void put_field(GString *out, const struct field *field, const sb_event *event,
                             const sb_event *defaults)
{
    const void *value = field_in(field, event);

    /* Every value starts with a pointer or a number, which shows whether it was touched. */
    if (memcmp(value, field_in(field, defaults), WORD) == 0 || !field->tag)
        return;
    if (field->type == FIELD_TEXT || field->type == FIELD_JSON) {
        if (((const sb_str *)value)->ptr)
            put_tagged_text(out, field->tag, *(const sb_str *)value);
    } else if (field->type == FIELD_USAGE) {
        sb_text_end(out, put_tag(out, field->tag, 0));
        put_usage(out, *(const sb_usage *const *)value);
    } else if (field->type == FIELD_LABELS) {
        put_labels(out, field->tag, event);
    } else if (field->type == FIELD_MILLIS) {
        sb_text_end(out, mempcpy(put_tag(out, field->tag, WORD), value, WORD));
    } else {
        put_tagged_number(out, field->tag, *(const uint64_t *)value);
    }
}

void record_append(GString *out, const struct event *event)
{
    const sb_event *base = &event->base;
    const sb_event *defaults = fields_defaults(base->kind);
    size_t start = out->len;
    struct record header = {
        .kind = (uint8_t)base->kind,
        .flags = (uint8_t)base->flags,
        .traits = (event->traits & STORED_TRAITS) | TRAIT_VERSION_2,
        .hops = event->hops,
        .ts_ns = base->ts_ns,
        .key = base->key,
    };

    sb_text_add(out, &header, sizeof header);
    if (base->kind == SB_KIND_CUSTOM)
        put_tagged_text(out, TAG_TYPE, base->type);
    for (const struct field *const *field = fields_of(base->kind); *field; field++)
        put_field(out, *field, base, defaults);
    if (base->extra.ptr)
        put_tagged_text(out, TAG_EXTRA, base->extra);
    ((struct record *)(out->str + start))->size = (uint32_t)(out->len - start);
}

static bool take_labels(struct unread *unread, sb_event *event, GArray *labels)
{
    uint64_t count;

    if (!take_length(unread, &count))
        return false;
    event->label_count = (uint32_t)count;
    g_array_set_size(labels, 0);
    for (uint32_t i = 0; i < event->label_count; i++) {
        sb_label label;

        if (!take_text(unread, &label.name) || !take_text(unread, &label.value))
            return false;
        g_array_append_val(labels, label);
    }
    event->labels = (const sb_label *)labels->data;
    return true;
}

static inline bool take_field(struct unread *unread, struct event *event, GArray *labels)
{
    uint8_t tag = (uint8_t)*unread->at++;
    const struct field *field = by_tag[tag];

    if (tag == TAG_TYPE || tag == TAG_EXTRA)
        return take_text(unread, tag == TAG_TYPE ? &event->base.type : &event->base.extra);
    if (!field || !field->offset[event->base.kind])
        return false;
    if (field->type == FIELD_TEXT || field->type == FIELD_JSON)
        return take_text(unread, field_slot(field, event));
    if (field->type == FIELD_USAGE) {
        event_add_usage(event);
        return take_usage(unread, &event->store);
    }
    if (field->type == FIELD_LABELS)
        return take_labels(unread, &event->base, labels);
    if (field->type == FIELD_MILLIS)
        return take(unread, field_slot(field, event), WORD);
    return take_number(unread, field_slot(field, event));
}

/* A note that goes without saying is not stored, and version 1 has none. */
static void finish_cost(struct event *event, int64_t picousd, int64_t source, sb_str *note)
{
    event_set_cost(event, picousd, source);
    if (note->ptr || source == SB_COST_REPORTED || source == SB_COST_COMPUTED)
        return;
    if (source == SB_COST_UNPRICED && event->base.kind == SB_KIND_AGENT_RUN_COMPLETE)
        *note = cost_note_of(COST_RUN_UNPRICED);
    else if (source == SB_COST_UNPRICED && !event->call.usage)
        *note = cost_note_of(COST_NO_USAGE);
    else
        *note = cost_note_of(COST_NO_REASON_KEPT);
}

bool record_read(const struct record *record, struct event *event, GArray *labels)
{
    struct unread unread = {(const char *)(record + 1), (const char *)record + record->size,
                            record->traits & TRAIT_VERSION_2};

    event_init(event, record->kind);
    event->base.flags = record->flags;
    event->base.ts_ns = record->ts_ns;
    event->base.key = record->key;
    event->traits = record->traits & STORED_TRAITS;
    event->hops = record->hops;
    while (unread.at < unread.end) {
        if (!take_field(&unread, event, labels))
            return false;
    }
    if (record->kind == SB_KIND_MODEL_CALL_COMPLETE)
        finish_cost(event, event->call.cost_picousd, event->call.cost_source,
                    &event->call.cost_note);
    if (record->kind == SB_KIND_AGENT_RUN_COMPLETE)
        finish_cost(event, event->run.total_cost_picousd, event->run.cost_source,
                    &event->run.cost_note);
    return event->base.type.ptr != NULL;
}
