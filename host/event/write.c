#include "event/write.h"

#include "common/json_writer.h"

static void write_labels(struct json_writer *json, const char *key, const sb_label *labels,
                         size_t count)
{
    json_begin_object(json, key);
    for (size_t i = 0; i < count; i++) {
        json_put_key(json, labels[i].name);
        json_put_text(json, NULL, labels[i].value);
    }
    json_end_object(json);
}

static void write_units(struct json_writer *json, const sb_usage *usage)
{
    json_begin_object(json, "units");
    for (size_t i = 0; i < usage->unit_count; i++) {
        sb_total millionths = (uint64_t)usage->units[i].millionths;

        json_put_key(json, usage->units[i].name);
        if (millionths % SB_UNIT_ONE) /* Dollars are written exactly, and so must this be. */
            json_put_usd(json, NULL, millionths * (SB_PICO_PER_USD / SB_UNIT_ONE));
        else
            json_put_uint(json, NULL, millionths / SB_UNIT_ONE);
    }
    json_end_object(json);
}

static void write_parts(struct json_writer *json, const sb_usage *usage)
{
    json_begin_array(json, "parts");
    for (size_t i = 0; i < usage->part_count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "model", usage->parts[i].model);
        for (size_t j = 0; j < USAGE_PART_FIELD_COUNT; j++)
            json_put_int(json, usage_part_fields[j].name, usage_part_count(&usage->parts[i], j));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_usage(struct json_writer *json, const sb_usage *usage, bool is_unsure)
{
    json_begin_object(json, NULL);
#pragma GCC unroll 7
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        json_put_int(json, usage_fields[i].name, usage_count(usage, i));
    if (usage->unit_count)
        write_units(json, usage);
    if (usage->condition_count)
        write_labels(json, "conditions", usage->conditions, usage->condition_count);
    if (usage->part_count)
        write_parts(json, usage);
    if (usage->doubt.ptr)
        json_put_text(json, "doubt", usage->doubt);
    if (is_unsure || usage->doubt.ptr)
        json_put_bool(json, "unsure", true);
    json_end_object(json);
}

static void write_value(struct json_writer *json, const struct field *field, const sb_event *event)
{
    const void *value = field_in(field, event);
    const int64_t *integer = value;
    const sb_str *text = value;

    switch ((enum field_type)field->type) {
    case FIELD_TEXT:
        json_put_text(json, NULL, *text);
        break;
    case FIELD_JSON:
        json_put_raw(json, NULL, *text);
        break;
    case FIELD_COUNT:
    case FIELD_SEQ:
        json_put_uint(json, NULL, (uint64_t)*integer);
        break;
    case FIELD_BOOL:
        json_put_bool(json, NULL, *integer);
        break;
    case FIELD_MILLIS:
        json_put_double(json, NULL, *(const double *)value);
        break;
    case FIELD_COST:
    case FIELD_MONEY:
        json_put_usd(json, NULL, (uint64_t)*integer);
        break;
    case FIELD_COST_SOURCE:
        json_put_string(json, NULL, sb_cost_source_name(*integer));
        break;
    case FIELD_USAGE:
        write_usage(json, *(const sb_usage *const *)value, event->flags & SB_EVENT_USAGE_UNSURE);
        break;
    case FIELD_LABELS:
        write_labels(json, NULL, event->labels, event->label_count);
        break;
    case FIELD_TIME:
        json_put_time(json, NULL, *integer);
        break;
    }
}

static void write_field(struct json_writer *json, const struct field *field, const sb_event *event)
{
    if (field_is_null(field, event))
        json_put_null(json, NULL);
    else
        write_value(json, field, event);
}

void event_write_field(GString *out, const struct field *field, const sb_event *event)
{
    write_field(&(struct json_writer){out}, field, event);
}

static bool is_left_out(const struct field *field, const sb_event *event, uint32_t flags)
{
    if (field->type == FIELD_TIME && flags & EVENT_WRITE_GIVEN_TS_ONLY)
        return !(event->flags & SB_EVENT_TS_GIVEN);
    if (field->flags & FIELD_PRIVATE && flags & SB_JSON_REDACT)
        return true;
    return field->flags & FIELD_OPTIONAL && field_is_null(field, event);
}

static void write_form(struct json_writer *json, const char *key, const sb_event *form,
                       uint32_t flags)
{
    if (!form) {
        json_put_null(json, key);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);

    event_write(text, form, flags);
    json_put_raw(json, key, sb_text_view(text));
}

/* The `error` of the host's own events has a handler's words, which may quote an event. */
static void hide_health_error(GString *out, size_t start, const sb_event *event)
{
    static const char key[] = ",\"error\":\"";

    if (!sb_str_equal(event->type, sb_str_of("PluginFailed")) &&
        !sb_str_equal(event->type, sb_str_of("PluginRecovered")))
        return;
    const char *member = strstr(out->str + start, key);
    if (!member)
        return;
    const char *end = member + strlen(key);
    while (*end != '"')
        end += *end == '\\' ? 2 : 1;
    g_string_erase(out, member - out->str, end + 1 - member);
}

void event_write(GString *out, const sb_event *event, uint32_t flags)
{
    bool hide_extra = flags & SB_JSON_REDACT && event->kind != SB_KIND_CUSTOM;
    struct json_writer json = {out};
    size_t start = out->len;

    json_begin_object(&json, NULL);
    json_put_text(&json, "type", event->type);
    for (const struct field *const *field = fields_of(event->kind); *field; field++) {
        if (is_left_out(*field, event, flags))
            continue;
        json_put_plain_key(&json, (*field)->name);
        write_field(&json, *field, event);
    }
    if (event->kind == SB_KIND_AMENDMENT) {
        write_form(&json, "was", ((const sb_amendment *)event)->was, flags);
        write_form(&json, "now", ((const sb_amendment *)event)->now, flags);
    }
    if (!hide_extra)
        json_put_members(&json, event->extra);
    json_end_object(&json);
    if (flags & SB_JSON_REDACT && event->kind == SB_KIND_CUSTOM)
        hide_health_error(out, start, event);
}
