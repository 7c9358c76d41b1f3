#include "event/record.h"

#include "event/fields.h"

#include <signalbus/text.h>

/* The two tags that belong to no row of the field table. */
enum {
    TAG_TYPE = 1,
    TAG_EXTRA = 2
};

enum {
    WORD = 8,
    USAGE_BYTES = USAGE_FIELD_COUNT * WORD,
    STORED_TRAITS = EVENT_HAS_KEY | EVENT_DEDUPLICATE,
};

static const struct field *by_tag[UINT8_MAX + 1];

__attribute__((constructor)) static void index_tags(void)
{
    for (const struct field *field = event_fields; field->name.ptr; field++) {
        if (field->tag)
            by_tag[field->tag] = field;
    }
}

static inline void put_tagged(GString *out, uint8_t tag, const void *data, size_t len)
{
    char *at = sb_text_reserve(out, 1 + len);

    *at = (char)tag;
    sb_text_end(out, mempcpy(at + 1, data, len));
}

static inline void put_text(GString *out, sb_str text)
{
    uint32_t len = (uint32_t)text.len;
    char *at = mempcpy(sb_text_reserve(out, sizeof len + len + 1), &len, sizeof len);

    at = mempcpy(at, text.ptr, len);
    *at = '\0';
    sb_text_end(out, at + 1);
}

static inline void put_tagged_text(GString *out, uint8_t tag, sb_str text)
{
    sb_text_add(out, &tag, 1);
    put_text(out, text);
}

static void put_labels(GString *out, uint8_t tag, const sb_event *event)
{
    put_tagged(out, tag, &event->label_count, sizeof event->label_count);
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
        put_tagged(out, field->tag, &(*(const sb_usage *const *)value)->input_tokens, USAGE_BYTES);
    } else if (field->type == FIELD_LABELS) {
        put_labels(out, field->tag, event);
    } else {
        put_tagged(out, field->tag, value, WORD);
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
        .traits = event->traits & STORED_TRAITS,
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

struct unread {
    const char *at;
    const char *end;
};

static inline bool take(struct unread *unread, void *value, size_t len)
{
    if ((size_t)(unread->end - unread->at) < len)
        return false;
    memcpy(value, unread->at, len);
    unread->at += len;
    return true;
}

static inline bool take_text(struct unread *unread, sb_str *text)
{
    uint32_t len;

    if (!take(unread, &len, sizeof len) || (size_t)(unread->end - unread->at) <= len)
        return false;
    *text = (sb_str){unread->at, len};
    unread->at += (size_t)len + 1;
    return text->ptr[len] == '\0';
}

static bool take_labels(struct unread *unread, sb_event *event, GArray *labels)
{
    if (!take(unread, &event->label_count, sizeof event->label_count))
        return false;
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
    if (field->type == FIELD_USAGE)
        return take(unread, &event_add_usage(event)->input_tokens, USAGE_BYTES);
    if (field->type == FIELD_LABELS)
        return take_labels(unread, &event->base, labels);
    return take(unread, field_slot(field, event), WORD);
}

bool record_read(const struct record *record, struct event *event, GArray *labels)
{
    struct unread unread = {(const char *)(record + 1), (const char *)record + record->size};

    event_init(event, record->kind);
    event->base.flags = record->flags;
    event->base.ts_ns = record->ts_ns;
    event->base.key = record->key;
    event->traits = record->traits;
    event->hops = record->hops;
    while (unread.at < unread.end) {
        if (!take_field(&unread, event, labels))
            return false;
    }
    if (record->kind == SB_KIND_MODEL_CALL_COMPLETE)
        event_set_cost(event, event->call.cost_picousd, event->call.cost_source);
    if (record->kind == SB_KIND_AGENT_RUN_COMPLETE)
        event_set_cost(event, event->run.total_cost_picousd, event->run.cost_source);
    return event->base.type.ptr != NULL;
}
