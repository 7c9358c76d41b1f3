#include "event/record.h"

#include "event/fields.h"
#include "event/record_values.h"

/* The tags that belong to no row of the field table. */
enum {
    TAG_TYPE = 1,
    TAG_EXTRA = 2,
    TAG_WAS = 44,
    TAG_NOW = 45,
    MOST_TAGS = 64
};

enum {
    WORD = 8,
    FORM_SIZE_GUESS = 500,
    TRAIT_VERSION_2 = 0x80,
    STORED_TRAITS = TRAIT_VERSION_2 - 1,
};

/* How a value is stored. */
enum form {
    FORM_NONE,
    FORM_TEXT,
    FORM_NUMBER,
    FORM_DOUBLE,
    FORM_USAGE,
    FORM_LABELS
};

/* All that storing needs to know of one field of one kind. */
struct stored_field {
    uint64_t untouched; /* The first word of its default. */
    uint16_t offset;
    uint8_t tag;
    uint8_t form;
};

static struct stored_field by_tag[EVENT_KINDS][MOST_TAGS];
static struct stored_field in_order[EVENT_MEMO + 1][MOST_TAGS]; /* Each ends with a tag of 0. */

static enum form form_of(const struct field *field)
{
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_JSON:
        return FORM_TEXT;
    case FIELD_MILLIS:
        return FORM_DOUBLE;
    case FIELD_USAGE:
        return FORM_USAGE;
    case FIELD_LABELS:
        return FORM_LABELS;
    default:
        return FORM_NUMBER;
    }
}

static struct stored_field describe(uint32_t kind, uint8_t tag, size_t offset, enum form form)
{
    struct stored_field stored = {.offset = (uint16_t)offset, .tag = tag, .form = form};

    g_assert(tag < MOST_TAGS);
    memcpy(&stored.untouched, (const char *)fields_defaults(kind) + offset, WORD);
    by_tag[kind][tag] = stored;
    return stored;
}

__attribute__((constructor)) static void index_tags(void)
{
    for (uint32_t kind = 0; kind < EVENT_KINDS; kind++) {
        struct stored_field *next = in_order[kind];
        struct stored_field type = describe(kind, TAG_TYPE, offsetof(sb_event, type), FORM_TEXT);

        if (kind == SB_KIND_CUSTOM)
            *next++ = type;
        for (const struct field *field = event_fields; field->name.ptr; field++) {
            if (field->tag && field->offset[kind])
                *next++ = describe(kind, field->tag, field->offset[kind], form_of(field));
        }
        *next = describe(kind, TAG_EXTRA, offsetof(sb_event, extra), FORM_TEXT);
    }
    for (uint32_t tag = TAG_WAS; tag <= TAG_NOW; tag++) {
        size_t offset = offsetof(struct event, packed_forms) + (tag - TAG_WAS) * sizeof(sb_str);

        by_tag[SB_KIND_AMENDMENT][tag] =
            (struct stored_field){.offset = (uint16_t)offset, .tag = tag, .form = FORM_TEXT};
    }
}

/* Makes room for a tag and `len` more bytes, and returns where those go. */
static inline char *put_tag(GString *out, uint8_t tag, size_t len)
{
    char *at = sb_text_reserve(out, 1 + len);

    *at = (char)tag;
    return at + 1;
}

static void put_labels(GString *out, const sb_event *event)
{
    put_number(out, event->label_count);
    for (uint32_t i = 0; i < event->label_count; i++) {
        put_text(out, event->labels[i].name);
        put_text(out, event->labels[i].value);
    }
}

/* A cost_note that is the usage's own doubt is left out: see finish_cost(). */
static inline void put_field(GString *out, const struct stored_field *field, const sb_event *event,
                             const char *doubt)
{
    const void *value = (const char *)event + field->offset;
    uint64_t word;

    /* Every value starts with a pointer or a number, which shows whether it was touched. */
    memcpy(&word, value, WORD);
    if (word == field->untouched)
        return;
    if (field->form == FORM_TEXT) {
        sb_str text = *(const sb_str *)value;

        if (text.ptr && text.ptr != doubt)
            sb_text_end(out,
                        pack_text(put_tag(out, field->tag, NUMBER_MAX_BYTES + text.len + 1), text));
    } else if (field->form == FORM_NUMBER) {
        sb_text_end(out, pack_number(put_tag(out, field->tag, NUMBER_MAX_BYTES), word));
    } else if (field->form == FORM_DOUBLE) {
        sb_text_end(out, mempcpy(put_tag(out, field->tag, WORD), &word, WORD));
    } else {
        sb_text_end(out, put_tag(out, field->tag, 0));
        if (field->form == FORM_USAGE)
            put_usage(out, *(const sb_usage *const *)value);
        else
            put_labels(out, event);
    }
}

static void put_form(GString *out, uint8_t tag, const sb_event *form)
{
    if (!form)
        return;
    g_autoptr(GString) record = g_string_sized_new(FORM_SIZE_GUESS);

    record_append(record, (const struct event *)form);
    sb_text_end(out, put_tag(out, tag, 0));
    put_text(out, sb_text_view(record));
}

void record_append(GString *out, const struct event *event)
{
    const sb_event *base = &event->base;
    bool has_usage = base->kind == SB_KIND_MODEL_CALL_COMPLETE && event->call.usage;
    const char *doubt = has_usage ? event->call.usage->doubt.ptr : NULL;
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
    for (const struct stored_field *field = in_order[base->kind]; field->tag; field++)
        put_field(out, field, base, doubt);
    if (base->kind == EVENT_MEMO)
        sb_text_add(out, base->extra.ptr, base->extra.len);
    if (base->kind == SB_KIND_AMENDMENT) {
        put_form(out, TAG_WAS, event->amendment.was);
        put_form(out, TAG_NOW, event->amendment.now);
    }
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

/* Takes a copy of `unread` and returns where it ended, or NULL, so that the caller's stays in
 * registers. */
G_GNUC_NO_INLINE static const char *take_compound(struct unread unread, enum form form,
                                                  struct event *event, GArray *labels)
{
    if (form == FORM_LABELS)
        return take_labels(&unread, &event->base, labels) ? unread.at : NULL;
    if (form != FORM_USAGE)
        return NULL;
    event_add_usage(event);
    return take_usage(&unread, &event->store) ? unread.at : NULL;
}

G_ALWAYS_INLINE static inline bool take_fields(struct unread unread, struct event *event,
                                               GArray *labels)
{
    const struct stored_field *fields = by_tag[event->base.kind];
    bool ok = true;

    while (ok && unread.at < unread.end) {
        uint8_t tag = (uint8_t)*unread.at++;

        if (tag >= MOST_TAGS)
            return false;
        void *slot = (char *)event + fields[tag].offset;
        if (fields[tag].form == FORM_TEXT) {
            ok = take_text(&unread, slot);
        } else if (fields[tag].form == FORM_NUMBER) {
            ok = take_number(&unread, slot);
        } else if (fields[tag].form == FORM_DOUBLE) {
            ok = take(&unread, slot, WORD);
        } else {
            unread.at = take_compound(unread, fields[tag].form, event, labels);
            ok = unread.at != NULL;
        }
    }
    return ok;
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
    else if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && event->call.usage &&
             event->call.usage->doubt.ptr)
        *note = event->call.usage->doubt;
    else
        *note = cost_note_of(COST_NO_REASON_KEPT);
}

bool record_read(const struct record *record, struct event *event, GArray *labels)
{
    const char *start = (const char *)(record + 1);
    const char *end = (const char *)record + record->size;

    if (record->kind == EVENT_MEMO)
        return false;
    event_init(event, record->kind);
    if (record->kind == SB_KIND_AMENDMENT)
        memset(event->packed_forms, 0, sizeof event->packed_forms);
    event->base.flags = record->flags;
    event->base.ts_ns = record->ts_ns;
    event->base.key = record->key;
    event->traits = record->traits & STORED_TRAITS;
    event->hops = record->hops;
    /* Two calls, so that each version gets a loop of its own. */
    if (record->traits & TRAIT_VERSION_2
            ? !take_fields((struct unread){start, end, true}, event, labels)
            : !take_fields((struct unread){start, end, false}, event, labels))
        return false;
    if (record->kind == SB_KIND_MODEL_CALL_COMPLETE)
        finish_cost(event, event->call.cost_picousd, event->call.cost_source,
                    &event->call.cost_note);
    if (record->kind == SB_KIND_AGENT_RUN_COMPLETE)
        finish_cost(event, event->run.total_cost_picousd, event->run.cost_source,
                    &event->run.cost_note);
    return event->base.type.ptr != NULL;
}

bool record_read_forms(struct event *amendment, struct event_forms *forms)
{
    const sb_event **slots[] = {&amendment->amendment.was, &amendment->amendment.now};

    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++) {
        sb_str packed = amendment->packed_forms[i];

        if (!packed.ptr)
            continue;
        const struct record *record = record_at(packed.ptr, packed.ptr + packed.len);
        if (!record || !(EVENT_AMENDED_KINDS & 1U << record->kind) ||
            !record_read(record, &forms->events[i], forms->labels[i]))
            return false;
        *slots[i] = &forms->events[i].base;
    }
    return amendment->amendment.was || amendment->amendment.now;
}
