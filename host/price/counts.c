#include "price/counts.h"

#include <glib.h>

/* 0 if no unit with these dimensions was counted. */
static sb_total counted(const struct counts *counts, sb_total dimensions)
{
    for (uint32_t i = 0; i < counts->count; i++) {
        if (counts->of[i].unit->dimensions == dimensions)
            return counts->of[i].millionths;
    }
    return 0;
}

static void add(struct counts *counts, const struct unit *unit, sb_total millionths)
{
    if (millionths == 0 || counted(counts, unit->dimensions))
        return;
    uint32_t at = counts->count++;
    for (; at > 0 && counts->of[at - 1].unit->depth > unit->depth; at--)
        counts->of[at] = counts->of[at - 1];
    counts->of[at] = (struct count){unit, millionths};
}

void counts_read(struct counts *counts, const struct units *units, const sb_usage *usage)
{
    int64_t writes_1h = MIN(usage->cache_write_1h_tokens, usage->cache_write_tokens);
    const int64_t core[CORE_UNITS] = {
        [UNIT_INPUT] = usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens,
        [UNIT_OUTPUT] = usage->output_tokens,
        [UNIT_CACHE_READ] = usage->cache_read_tokens,
        [UNIT_CACHE_WRITE] = usage->cache_write_tokens,
        [UNIT_CACHE_WRITE_5M] = usage->cache_write_tokens - writes_1h,
        [UNIT_CACHE_WRITE_1H] = writes_1h,
        [UNIT_REASONING] = MIN(usage->reasoning_tokens, usage->output_tokens),
        [UNIT_SEARCHES] = usage->web_searches,
    };

    counts->count = 0;
    counts->unknown = (sb_str){0};
    for (enum core_unit i = 0; i < CORE_UNITS; i++)
        add(counts, units->core[i], (sb_total)MAX(core[i], 0) * SB_UNIT_ONE);
    for (uint64_t i = 0; i < usage->unit_count; i++) {
        const sb_unit *named = &usage->units[i];
        const struct unit *unit = units_find(units, named->name);

        if (named->millionths <= 0 || unit == units->core[UNIT_REQUESTS])
            continue;
        if (unit)
            add(counts, unit, (uint64_t)named->millionths);
        else if (!counts->unknown.ptr)
            counts->unknown = named->name;
    }
}

/* Adds up counted parts of `whole` that are disjoint from each other and, unless
 * it is NULL, from `outside`. Wider parts are taken first. */
static sb_total sum_of_parts(const struct counts *counts, const struct unit *whole,
                             const struct unit *outside)
{
    const struct unit *taken[MOST_UNITS];
    uint32_t taken_count = 0;
    sb_total sum = 0;

    for (uint32_t i = 0; i < counts->count; i++) {
        const struct unit *part = counts->of[i].unit;
        bool is_new = unit_includes(whole, part) && (!outside || units_are_disjoint(outside, part));

        for (uint32_t j = 0; is_new && j < taken_count; j++)
            is_new = units_are_disjoint(taken[j], part);
        if (is_new) {
            taken[taken_count++] = part;
            sum += counts->of[i].millionths;
        }
    }
    return sum;
}

/* How much of `count` its other parts leave for `part`. */
static sb_total room_for(const struct counts *counts, const struct count *count,
                         const struct unit *part)
{
    return count->millionths - MIN(sum_of_parts(counts, count->unit, part), count->millionths);
}

/* `both` is the unit in which `a` and `b` cross. */
static struct bounds overlap(const struct counts *counts, const struct count *a,
                             const struct count *b, const struct unit *both)
{
    sb_total whole = counted(counts, a->unit->dimensions & b->unit->dimensions);
    sb_total sum = a->millionths + b->millionths;
    sb_total room_in_a = room_for(counts, a, both);
    sb_total room_in_b = room_for(counts, b, both);
    sb_total most = MIN(room_in_a, room_in_b);

    return (struct bounds){whole && sum > whole ? MIN(sum - whole, most) : 0, most};
}

struct bounds counts_of(const struct counts *counts, const struct unit *unit)
{
    sb_total amount = counted(counts, unit->dimensions);

    if (amount)
        return (struct bounds){amount, amount};
    amount = sum_of_parts(counts, unit, NULL);
    for (const struct count *a = counts->of; a < counts->of + counts->count; a++) {
        if (!unit_includes(a->unit, unit))
            continue;
        for (const struct count *b = a + 1; b < counts->of + counts->count; b++) {
            if ((a->unit->dimensions | b->unit->dimensions) != unit->dimensions)
                continue;
            struct bounds bounds = overlap(counts, a, b, unit);
            return (struct bounds){MAX(bounds.least, amount), MAX(bounds.most, amount)};
        }
    }
    return (struct bounds){amount, amount};
}
