#include "event/record_values.h"

#include "event/fields.h"

/* A usage starts with a byte that has a bit for each count that is not 0, and this one. */
enum {
    HAS_MORE = 1 << USAGE_FIELD_COUNT
};

static void put_usage_part(GString *out, const sb_usage_part *part)
{
    put_text(out, part->model);
    for (size_t i = 0; i < USAGE_PART_FIELD_COUNT; i++)
        put_number(out, (uint64_t)usage_part_count(part, i));
}

static void put_usage_lists(GString *out, const sb_usage *usage)
{
    put_number(out, usage->unit_count);
    for (size_t i = 0; i < usage->unit_count; i++) {
        put_text(out, usage->units[i].name);
        put_number(out, (uint64_t)usage->units[i].millionths);
    }
    put_number(out, usage->condition_count);
    for (size_t i = 0; i < usage->condition_count; i++) {
        put_text(out, usage->conditions[i].name);
        put_text(out, usage->conditions[i].value);
    }
    put_number(out, usage->part_count);
    for (size_t i = 0; i < usage->part_count; i++)
        put_usage_part(out, &usage->parts[i]);
    put_text(out, usage->doubt.ptr ? usage->doubt : sb_str_of(""));
}

void put_usage(GString *out, const sb_usage *usage)
{
    char *first = sb_text_reserve(out, 1 + USAGE_FIELD_COUNT * NUMBER_MAX_BYTES);
    char *at = first + 1;
    unsigned present = usage_is_plain(usage) ? 0 : HAS_MORE;

#pragma GCC unroll 7
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++) {
        if (usage_count(usage, i)) {
            present |= 1U << i;
            at = pack_number(at, (uint64_t)usage_count(usage, i));
        }
    }
    *first = (char)present;
    sb_text_end(out, at);
    if (present & HAS_MORE)
        put_usage_lists(out, usage);
}

static bool take_unit(struct unread *unread, struct usage_store *store)
{
    sb_unit unit;

    if (!take_text(unread, &unit.name) || !take_number(unread, &unit.millionths))
        return false;
    usage_add_unit(store, unit.name, unit.millionths);
    return true;
}

static bool take_condition(struct unread *unread, struct usage_store *store)
{
    sb_label condition;

    if (!take_text(unread, &condition.name) || !take_text(unread, &condition.value))
        return false;
    usage_set_condition(store, condition.name, condition.value);
    return true;
}

static bool take_usage_part(struct unread *unread, struct usage_store *store)
{
    sb_usage_part part;
    bool ok = take_text(unread, &part.model);

    for (size_t i = 0; ok && i < USAGE_PART_FIELD_COUNT; i++)
        ok = take_number(unread, usage_part_slot(&part, i));
    if (ok)
        usage_add_part(store, &part);
    return ok;
}

G_ALWAYS_INLINE static inline bool take_list(struct unread *unread, struct usage_store *store,
                                             bool (*take_item)(struct unread *,
                                                               struct usage_store *))
{
    uint64_t count = 0;
    bool ok = take_length(unread, &count);

    for (; ok && count > 0; count--)
        ok = take_item(unread, store);
    return ok;
}

G_GNUC_NO_INLINE static bool take_usage_lists(struct unread *unread, struct usage_store *store)
{
    sb_str doubt;

    if (!take_list(unread, store, take_unit) || !take_list(unread, store, take_condition) ||
        !take_list(unread, store, take_usage_part) || !take_text(unread, &doubt))
        return false;
    if (doubt.len > 0)
        store->usage.doubt = doubt;
    return true;
}

bool take_usage(struct unread *unread, struct usage_store *store)
{
    struct unread rest = {unread->at, unread->end, true}; /* A copy stays in registers. */
    uint8_t present;

    if (!unread->is_packed)
        return take(unread, &store->usage.input_tokens, USAGE_FIELD_COUNT * sizeof(int64_t));
    if (!take(&rest, &present, 1))
        return false;
    for (unsigned left = present & (HAS_MORE - 1); left; left &= left - 1) {
        if (!take_number(&rest, usage_slot(&store->usage, (size_t)__builtin_ctz(left))))
            return false;
    }
    unread->at = rest.at;
    return !(present & HAS_MORE) || take_usage_lists(unread, store);
}
