/* Gets a field's value out of an event. */
#include "common/clock.h"
#include "common/decimal.h"
#include "event/write.h"
#include "expr/internal.h"
#include "json/json.h"

#include <signalbus/text.h>

struct scratch {
    struct json_parser *parser;
    const char *parsed; /* The text that `root` is of. */
    const struct json *root;
    GPtrArray *texts;
};

struct scratch *scratch_new(void)
{
    struct scratch scratch = {json_parser_new(), .texts = g_ptr_array_new_with_free_func(g_free)};

    return g_memdup2(&scratch, sizeof scratch);
}

void scratch_free(struct scratch *scratch)
{
    json_parser_free(scratch->parser);
    g_ptr_array_unref(scratch->texts);
    g_free(scratch);
}

void scratch_reset(struct scratch *scratch)
{
    scratch->parsed = NULL;
    if (scratch->texts->len)
        g_ptr_array_set_size(scratch->texts, 0);
}

static sb_value text_value(int64_t kind, sb_str text)
{
    return (sb_value){text.ptr ? kind : SB_VALUE_NULL, .text = text};
}

sb_str scratch_keep(struct scratch *scratch, sb_str text)
{
    char *copy = g_malloc(text.len + 1);

    *(char *)mempcpy(copy, text.ptr, text.len) = '\0';
    g_ptr_array_add(scratch->texts, copy);
    return (sb_str){copy, text.len};
}

static sb_value copied_value(struct scratch *scratch, int64_t kind, sb_str text)
{
    return text_value(kind, scratch_keep(scratch, text));
}

static sb_value whole_value(int64_t kind, int64_t integer, double per_unit)
{
    return (sb_value){kind, integer, (double)integer / per_unit};
}

static sb_value json_value(struct scratch *scratch, const struct json *json)
{
    sb_value value = {0};

    if (!json || json->kind == JSON_NULL)
        return value;
    sb_str text = json_text(scratch->parser, json);
    if (json->kind == JSON_BOOL)
        return whole_value(SB_VALUE_BOOL, json_is_true(json), 1);
    if (json->kind != JSON_NUMBER)
        return copied_value(scratch, json_is_string(json) ? SB_VALUE_TEXT : SB_VALUE_JSON, text);
    if (decimal_to_int(text, &value.integer))
        return whole_value(SB_VALUE_INT, value.integer, 1);
    return decimal_to_double(text, &value.number) ? (sb_value){SB_VALUE_NUMBER, 0, value.number}
                                                  : (sb_value){0};
}

static const struct json *step_into(struct json_parser *parser, const struct json *json,
                                    const char *step)
{
    int64_t index;

    if (json && json->kind == JSON_ARRAY && decimal_to_int(sb_str_of(step), &index)) {
        JSON_FOR_EACH_ITEM (item, json) {
            if (index-- == 0)
                return item;
        }
    }
    return json_member(parser, json, step);
}

/* A key may itself hold dots, so the whole name is tried first. */
static sb_value get_inside(struct scratch *scratch, sb_str text, const char *name, char **steps)
{
    const char *cause;

    if (!text.ptr)
        return (sb_value){0};
    if (scratch->parsed != text.ptr)
        scratch->root = json_parse(scratch->parser, text, &cause);
    scratch->parsed = text.ptr;

    const struct json *found = steps[1] ? json_member(scratch->parser, scratch->root, name) : NULL;
    if (!found) {
        for (found = scratch->root; *steps; steps++)
            found = step_into(scratch->parser, found, *steps);
    }
    return json_value(scratch, found);
}

static sb_value get_label(const sb_event *event, sb_str name)
{
    for (uint32_t i = event->label_count; i-- > 0;) {
        if (sb_str_equal(event->labels[i].name, name))
            return text_value(SB_VALUE_TEXT, event->labels[i].value);
    }
    return (sb_value){0};
}

static sb_value get_as_json(const struct field *field, const sb_event *event,
                            struct scratch *scratch)
{
    g_autoptr(GString) json = g_string_new(NULL);

    event_write_field(json, field, event);
    return copied_value(scratch, SB_VALUE_JSON, sb_text_view(json));
}

static sb_value get_whole(const sb_field *path, const sb_event *event, struct scratch *scratch)
{
    const void *value = field_in(path->field, event);
    const int64_t *integer = value;

    switch ((enum field_type)path->field->type) {
    case FIELD_TEXT:
    case FIELD_JSON:
        return text_value(path_kind(path), *(const sb_str *)value);
    case FIELD_MILLIS:
        return (sb_value){SB_VALUE_NUMBER, 0, *(const double *)value};
    case FIELD_COST:
    case FIELD_MONEY:
        return whole_value(SB_VALUE_MONEY, *integer, SB_PICO_PER_USD);
    case FIELD_COST_SOURCE:
        return text_value(SB_VALUE_TEXT, sb_str_of(sb_cost_source_name(*integer)));
    case FIELD_TIME:
        return whole_value(SB_VALUE_TIME, *integer, NS_PER_SECOND);
    case FIELD_USAGE:
    case FIELD_LABELS:
        return get_as_json(path->field, event, scratch);
    default:
        return whole_value(path_kind(path), *integer, 1);
    }
}

static sb_value get_in_usage(const sb_field *path, const sb_usage *usage)
{
    if (path->form == PATH_CONDITION)
        return text_value(SB_VALUE_TEXT, usage_condition(usage, path->rest));
    if (path->form == PATH_UNIT)
        return (sb_value){SB_VALUE_NUMBER, 0, (double)usage_unit(usage, path->rest) / SB_UNIT_ONE};
    return whole_value(SB_VALUE_INT, usage_count(usage, path->count_index), 1);
}

G_GNUC_NO_INLINE static sb_value get_any(const sb_field *path, const sb_event *event,
                                         struct scratch *scratch)
{
    if (path->form == PATH_TYPE)
        return text_value(SB_VALUE_TEXT, event->type);
    if (path->form == PATH_LABEL)
        return get_label(event, path->rest);
    /* A type that lacks a built-in field may carry one of that name among its others. */
    if (path->form == PATH_UNKNOWN || !path->field->offset[event->kind])
        return get_inside(scratch, event->extra, path->name, path->steps);
    if (path->field->flags & FIELD_COMMON_NAME && field_is_null(path->field, event))
        return get_inside(scratch, event->extra, path->name, path->steps);
    if (field_is_null(path->field, event))
        return (sb_value){0};

    const void *value = field_in(path->field, event);
    if (path->field->type == FIELD_USAGE && path->form != PATH_FIELD)
        return get_in_usage(path, *(const sb_usage *const *)value);
    if (path->form == PATH_INSIDE)
        return get_inside(scratch, *(const sb_str *)value, path->rest.ptr, path->steps + 1);
    return get_whole(path, event, scratch);
}

/* Most look-ups are of a built-in text. */
sb_value path_get(const sb_field *path, const sb_event *event, struct scratch *scratch)
{
    if (path->text_kinds & 1U << event->kind)
        return text_value(SB_VALUE_TEXT, *(const sb_str *)field_in(path->field, event));
    return get_any(path, event, scratch);
}
