#include "event/usage.h"

#include "base/name.h"
#include "common/decimal.h"

#include <glib.h>

void usage_doubt(struct usage_store *store, enum cost_reason reason, sb_str subject)
{
    if (!store->usage.doubt.ptr)
        store->usage.doubt = cost_note_make(store->doubt, reason, subject);
}

static size_t find_unit(const sb_usage *usage, sb_str name)
{
    size_t i = 0;

    while (i < usage->unit_count && !name_equal(usage->units[i].name, name))
        i++;
    return i;
}

void usage_add_unit(struct usage_store *store, sb_str name, int64_t millionths)
{
    sb_usage *usage = &store->usage;
    size_t i = find_unit(usage, name);

    if (millionths <= 0)
        return;
    if (i == USAGE_MAX_UNITS || name.len > USAGE_MAX_NAME) {
        usage_doubt(store, COST_USAGE_TOO_LARGE, name);
        return;
    }
    if (i == usage->unit_count)
        store->units[usage->unit_count++] = (sb_unit){name};
    usage->units = store->units;

    int64_t room = USAGE_MAX_MILLIONTHS - store->units[i].millionths;
    if (millionths > room)
        usage_doubt(store, COST_USAGE_TOO_LARGE, name);
    store->units[i].millionths += MIN(millionths, room);
}

static size_t find_condition(const sb_usage *usage, sb_str name)
{
    size_t i = 0;

    while (i < usage->condition_count && !name_equal(usage->conditions[i].name, name))
        i++;
    return i;
}

void usage_set_condition(struct usage_store *store, sb_str name, sb_str value)
{
    sb_usage *usage = &store->usage;
    size_t i = find_condition(usage, name);

    if (value.len == 0)
        return;
    if (i == USAGE_MAX_CONDITIONS || MAX(name.len, value.len) > USAGE_MAX_NAME) {
        usage_doubt(store, COST_USAGE_TOO_LARGE, name);
        return;
    }
    if (i == usage->condition_count)
        usage->condition_count++;
    store->conditions[i] = (sb_label){name, value};
    usage->conditions = store->conditions;
}

void usage_add_part(struct usage_store *store, const sb_usage_part *part)
{
    if (store->usage.part_count == USAGE_MAX_PARTS) {
        usage_doubt(store, COST_USAGE_TOO_LARGE, sb_str_of("parts"));
        return;
    }
    store->parts[store->usage.part_count++] = *part;
    store->usage.parts = store->parts;
}

void usage_add_share(sb_usage *usage, const sb_usage_part *part, int sign)
{
    usage->input_tokens += sign * part->input_tokens;
    usage->cache_read_tokens += sign * part->cache_read_tokens;
    usage->cache_write_tokens += sign * part->cache_write_tokens;
    usage->output_tokens += sign * part->output_tokens;
    usage->cache_write_1h_tokens += sign * part->cache_write_1h_tokens;
}

sb_str usage_keep_text(struct usage_store *store, sb_str text)
{
    char *copy = store->text + store->text_used;

    if (text.len >= sizeof store->text - store->text_used)
        return (sb_str){0};
    *(char *)mempcpy(copy, text.ptr, text.len) = '\0';
    store->text_used += text.len + 1;
    return (sb_str){copy, text.len};
}

int64_t usage_unit(const sb_usage *usage, sb_str name)
{
    size_t i = find_unit(usage, name);

    return i < usage->unit_count ? usage->units[i].millionths : 0;
}

sb_str usage_condition(const sb_usage *usage, sb_str name)
{
    size_t i = find_condition(usage, name);

    return i < usage->condition_count ? usage->conditions[i].value : (sb_str){0};
}

void usage_copy(struct usage_store *store, const sb_usage *usage)
{
    sb_usage *copy = usage_start(store);

    memcpy(copy, usage, offsetof(sb_usage, units));
    copy->size = sizeof *copy;
    copy->doubt = usage->doubt;
    for (size_t i = 0; i < usage->unit_count; i++)
        usage_add_unit(store, usage->units[i].name, usage->units[i].millionths);
    for (size_t i = 0; i < usage->condition_count; i++)
        usage_set_condition(store, usage->conditions[i].name, usage->conditions[i].value);
    for (size_t i = 0; i < usage->part_count; i++)
        usage_add_part(store, &usage->parts[i]);
}
