#include "event/write.h"

#include "common/decimal.h"

#include <signalbus/text.h>

static void write_key(GString *out, char before, sb_str name)
{
    char *at = sb_text_reserve(out, name.len + 4);

    *at++ = before;
    *at++ = '"';
    at = mempcpy(at, name.ptr, name.len);
    sb_text_end(out, mempcpy(at, "\":", 2));
}

static void write_labels(GString *out, const sb_label *labels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sb_text_puts(out, i ? "," : "{");
        sb_text_quote(out, labels[i].name);
        sb_text_puts(out, ":");
        sb_text_quote(out, labels[i].value);
    }
    sb_text_puts(out, "}");
}

static void write_units(GString *out, const sb_usage *usage)
{
    for (size_t i = 0; i < usage->unit_count; i++) {
        sb_total millionths = (uint64_t)usage->units[i].millionths;

        sb_text_puts(out, i ? "," : ",\"units\":{");
        sb_text_quote(out, usage->units[i].name);
        sb_text_puts(out, ":");
        if (millionths % SB_UNIT_ONE)
            sb_text_usd(out, millionths * (SB_PICO_PER_USD / SB_UNIT_ONE), 1);
        else
            sb_text_uint(out, millionths / SB_UNIT_ONE);
    }
    sb_text_puts(out, "}");
}

static void write_parts(GString *out, const sb_usage *usage)
{
    for (size_t i = 0; i < usage->part_count; i++) {
        sb_text_puts(out, i ? ",{\"model\":" : ",\"parts\":[{\"model\":");
        sb_text_quote(out, usage->parts[i].model);
        for (size_t j = 0; j < USAGE_PART_FIELD_COUNT; j++) {
            write_key(out, ',', sb_str_of(usage_part_fields[j].name));
            sb_text_uint(out, (uint64_t)usage_part_count(&usage->parts[i], j));
        }
        sb_text_puts(out, "}");
    }
    sb_text_puts(out, "]");
}

static void write_usage(GString *out, const sb_usage *usage, bool is_unsure)
{
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++) {
        write_key(out, i ? ',' : '{', sb_str_of(usage_fields[i].name));
        sb_text_uint(out, (uint64_t)usage_count(usage, i));
    }
    if (usage->unit_count)
        write_units(out, usage);
    if (usage->condition_count) {
        write_key(out, ',', sb_str_of("conditions"));
        write_labels(out, usage->conditions, usage->condition_count);
    }
    if (usage->part_count)
        write_parts(out, usage);
    if (usage->doubt.ptr) {
        write_key(out, ',', sb_str_of("doubt"));
        sb_text_quote(out, usage->doubt);
    }
    sb_text_puts(out, is_unsure || usage->doubt.ptr ? ",\"unsure\":true}" : "}");
}

static void write_value(GString *out, const struct field *field, const sb_event *event)
{
    const void *value = field_in(field, event);
    const int64_t *integer = value;
    const sb_str *text = value;

    switch ((enum field_type)field->type) {
    case FIELD_TEXT:
        sb_text_quote(out, *text);
        break;
    case FIELD_JSON:
        sb_text_add(out, text->ptr, text->len);
        break;
    case FIELD_COUNT:
    case FIELD_SEQ:
        sb_text_uint(out, (uint64_t)*integer);
        break;
    case FIELD_BOOL:
        sb_text_puts(out, *integer ? "true" : "false");
        break;
    case FIELD_MILLIS:
        decimal_append_double(out, *(const double *)value);
        break;
    case FIELD_COST:
    case FIELD_MONEY:
        sb_text_usd(out, (uint64_t)*integer, 1);
        break;
    case FIELD_COST_SOURCE:
        sb_text_quote(out, sb_str_of(sb_cost_source_name(*integer)));
        break;
    case FIELD_USAGE:
        write_usage(out, *(const sb_usage *const *)value, event->flags & SB_EVENT_USAGE_UNSURE);
        break;
    case FIELD_LABELS:
        write_labels(out, event->labels, event->label_count);
        break;
    case FIELD_TIME:
        sb_text_puts(out, "\"");
        sb_text_time(out, *integer);
        sb_text_puts(out, "\"");
        break;
    }
}

void event_write_field(GString *out, const struct field *field, const sb_event *event)
{
    if (field_is_null(field, event))
        sb_text_puts(out, "null");
    else
        write_value(out, field, event);
}

static bool is_left_out(const struct field *field, const sb_event *event, uint32_t flags)
{
    if (field->type == FIELD_TIME && flags & EVENT_WRITE_GIVEN_TS_ONLY)
        return !(event->flags & SB_EVENT_TS_GIVEN);
    if (field->flags & FIELD_PRIVATE && flags & SB_JSON_REDACT)
        return true;
    return field->flags & FIELD_OPTIONAL && field_is_null(field, event);
}

void event_write(GString *out, const sb_event *event, uint32_t flags)
{
    bool hide_extra = flags & SB_JSON_REDACT && event->kind != SB_KIND_CUSTOM;

    write_key(out, '{', sb_str_of("type"));
    sb_text_quote(out, event->type);
    for (const struct field *const *field = fields_of(event->kind); *field; field++) {
        if (is_left_out(*field, event, flags))
            continue;
        write_key(out, ',', (*field)->name);
        event_write_field(out, *field, event);
    }
    if (event->extra.len > 2 && !hide_extra) {
        sb_text_puts(out, ",");
        sb_text_add(out, event->extra.ptr + 1, event->extra.len - 2);
    }
    sb_text_puts(out, "}");
}
