#include "ledger/details.h"

#include "common/json_writer.h"
#include "ledger/members.h"

enum {
    UNIT_DECIMALS = 6, /* SB_UNIT_ONE is ten to this power. */
    TEXT_CHUNK = 1024,
};

static const struct {
    const char *name;
    size_t offset;
} part_counts[] = {
    {"input_tokens", offsetof(sb_usage_part, input_tokens)},
    {"cache_read_tokens", offsetof(sb_usage_part, cache_read_tokens)},
    {"cache_write_tokens", offsetof(sb_usage_part, cache_write_tokens)},
    {"output_tokens", offsetof(sb_usage_part, output_tokens)},
    {"cache_write_1h_tokens", offsetof(sb_usage_part, cache_write_1h_tokens)},
};

static void write_units(struct json_writer *json, const sb_usage *usage)
{
    json_begin_object(json, "units");
    for (const sb_unit *unit = usage->units; unit < usage->units + usage->unit_count; unit++) {
        json_put_key(json, unit->name);
        if (unit->millionths % SB_UNIT_ONE == 0)
            json_put_int(json, NULL, unit->millionths / SB_UNIT_ONE);
        else /* As exact a decimal as money is. */
            json_put_usd(json, NULL, (sb_total)unit->millionths * (SB_PICO_PER_USD / SB_UNIT_ONE));
    }
    json_end_object(json);
}

static void write_conditions(struct json_writer *json, const sb_usage *usage)
{
    json_begin_object(json, "conditions");
    for (size_t i = 0; i < usage->condition_count; i++) {
        json_put_key(json, usage->conditions[i].name);
        json_put_text(json, NULL, usage->conditions[i].value);
    }
    json_end_object(json);
}

static void write_parts(struct json_writer *json, const sb_usage *usage)
{
    json_begin_array(json, "parts");
    for (const sb_usage_part *part = usage->parts; part < usage->parts + usage->part_count;
         part++) {
        json_begin_object(json, NULL);
        if (part->model.len)
            json_put_text(json, "model", part->model);
        for (size_t i = 0; i < G_N_ELEMENTS(part_counts); i++)
            json_put_int(json, part_counts[i].name,
                         G_STRUCT_MEMBER(int64_t, part, part_counts[i].offset));
        json_end_object(json);
    }
    json_end_array(json);
}

sb_str details_write(GString *out, const sb_usage *usage)
{
    struct json_writer json = {out};

    if (!usage->unit_count && !usage->condition_count && !usage->part_count && !usage->doubt.ptr)
        return (sb_str){0};
    g_string_truncate(out, 0);
    json_begin_object(&json, NULL);
    if (usage->unit_count)
        write_units(&json, usage);
    if (usage->condition_count)
        write_conditions(&json, usage);
    if (usage->part_count)
        write_parts(&json, usage);
    if (usage->doubt.ptr)
        json_put_text(&json, "doubt", usage->doubt);
    json_end_object(&json);
    return sb_text_view(out);
}

void details_init(struct usage_details *details)
{
    *details = (struct usage_details){
        g_array_new(false, false, sizeof(sb_unit)), g_array_new(false, false, sizeof(sb_label)),
        g_array_new(false, false, sizeof(sb_usage_part)), g_string_chunk_new(TEXT_CHUNK)};
}

void details_clear(struct usage_details *details)
{
    g_array_unref(details->units);
    g_array_unref(details->conditions);
    g_array_unref(details->parts);
    g_string_chunk_free(details->text);
}

static sb_str keep(struct usage_details *details, const GString *text)
{
    return (sb_str){g_string_chunk_insert_len(details->text, text->str, (gssize)text->len),
                    text->len};
}

/* Calls `read` with each member of an object. */
static void read_object(struct usage_details *details, sb_str json,
                        void (*read)(struct usage_details *, const GString *name,
                                     const GString *value))
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);

    while (members_next(&json, name, value))
        read(details, name, value);
}

static void read_unit(struct usage_details *details, const GString *name, const GString *value)
{
    sb_unit unit = {keep(details, name)};
    struct decimal amount;

    if (decimal_parse(sb_text_view(value), &amount) &&
        decimal_scale(amount, UNIT_DECIMALS, &unit.millionths))
        g_array_append_val(details->units, unit);
}

static void read_condition(struct usage_details *details, const GString *name, const GString *value)
{
    sb_label condition = {keep(details, name), keep(details, value)};

    g_array_append_val(details->conditions, condition);
}

static void read_into_last_part(struct usage_details *details, const GString *name,
                                const GString *value)
{
    sb_usage_part *part = &g_array_index(details->parts, sb_usage_part, details->parts->len - 1);

    if (g_str_equal(name->str, "model"))
        part->model = keep(details, value);
    for (size_t i = 0; i < G_N_ELEMENTS(part_counts); i++) {
        if (g_str_equal(name->str, part_counts[i].name))
            decimal_to_int(sb_text_view(value), G_STRUCT_MEMBER_P(part, part_counts[i].offset));
    }
}

static void read_parts(struct usage_details *details, sb_str json)
{
    g_autoptr(GString) element = g_string_new(NULL);
    const sb_usage_part empty = {sb_str_of("")};

    while (members_next_element(&json, element)) {
        g_array_append_val(details->parts, empty);
        read_object(details, sb_text_view(element), read_into_last_part);
    }
}

void details_read(struct usage_details *details, sb_str json, sb_usage *usage)
{
    if (json.len == 0)
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);

    g_array_set_size(details->units, 0);
    g_array_set_size(details->conditions, 0);
    g_array_set_size(details->parts, 0);
    g_string_chunk_clear(details->text);
    while (members_next(&json, name, value)) {
        if (g_str_equal(name->str, "units"))
            read_object(details, sb_text_view(value), read_unit);
        else if (g_str_equal(name->str, "conditions"))
            read_object(details, sb_text_view(value), read_condition);
        else if (g_str_equal(name->str, "parts"))
            read_parts(details, sb_text_view(value));
        else if (g_str_equal(name->str, "doubt"))
            usage->doubt = keep(details, value);
    }
    usage->units = (const void *)details->units->data;
    usage->unit_count = details->units->len;
    usage->conditions = (const void *)details->conditions->data;
    usage->condition_count = details->conditions->len;
    usage->parts = (const void *)details->parts->data;
    usage->part_count = details->parts->len;
}
