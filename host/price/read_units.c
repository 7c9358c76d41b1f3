/* Reads the price file's definitions of units. */
#include "common/decimal.h"
#include "price/reading.h"

/* Returns its place among the dimensions, which is MOST_DIMENSIONS if there is no room. */
static uint32_t place_dimension(struct reading *reading, const struct json *member)
{
    struct dimensions *known = reading->dimensions;
    sb_str key = json_text(reading->json, member);
    sb_str value = json_text(reading->json, member + 1);
    uint32_t at = 0;

    while (at < known->count &&
           !(sb_str_equal(known->of[at].value, value) && sb_str_equal(known->of[at].name, key)))
        at++;
    if (at == known->count && at < MOST_DIMENSIONS) {
        known->of[at].name = reading_keep(reading, member, false);
        known->of[at].value = reading_keep(reading, member + 1, false);
        known->count++;
    }
    return at;
}

static bool read_dimensions(struct reading *reading, const struct json *owner, struct unit *unit)
{
    const struct json *object = reading_member(reading, owner, "dimensions");

    if (!reading_expect(reading, owner, object, "dimensions", JSON_OBJECT))
        return false;
    JSON_FOR_EACH_MEMBER (member, object) {
        uint32_t at = place_dimension(reading, member);

        if (at == MOST_DIMENSIONS)
            return reading_refuse(reading, member->text, "the units have more than %d dimensions",
                                  MOST_DIMENSIONS);
        unit->dimensions |= (sb_total)1 << at;
        unit->depth++;
    }
    return unit->depth > 0 ||
           reading_refuse(reading, object->text, "unit %.100s has no dimensions", unit->name.ptr);
}

static bool read_unit(struct reading *reading, const struct json *member, struct unit *unit)
{
    const struct json *object = member + 1;
    const struct json *key = reading_member(reading, object, "price_key");
    const struct json *per = reading_member(reading, object, "per");

    unit->name = reading_keep(reading, member, false);
    unit->price_key = key ? reading_keep(reading, key, false) : unit->name;
    if (!per || !decimal_to_int(json_text(reading->json, per), &unit->per) || unit->per < 1)
        return reading_refuse(reading, object->text,
                              "unit %.100s: expected a whole \"per\" of 1 or more", unit->name.ptr);
    return read_dimensions(reading, object, unit);
}

static void find_exclusions(struct units *units, const struct dimensions *known)
{
    for (uint32_t i = 0; i < known->count; i++) {
        sb_total rivals = 0;

        for (uint32_t j = 0; j < known->count; j++) {
            if (i != j && sb_str_equal(known->of[i].name, known->of[j].name))
                rivals |= (sb_total)1 << j;
        }
        for (struct unit *unit = units->of; unit < units->of + units->count; unit++) {
            if (unit->dimensions >> i & 1)
                unit->excluded |= rivals;
        }
    }
}

bool read_units(struct reading *reading, const struct json *root)
{
    const struct json *object = reading_member(reading, root, "units");
    struct units *units = &reading->table->units;

    if (!object)
        return true;
    if (!reading_expect(reading, root, object, "units", JSON_OBJECT))
        return false;
    JSON_FOR_EACH_MEMBER (member, object) {
        if (units_find(units, json_text(reading->json, member)))
            continue;
        if (units->count == MOST_UNITS)
            return reading_refuse(reading, member->text, "there are more than %d units",
                                  MOST_UNITS);
        if (!read_unit(reading, member, &units->of[units->count++]))
            return false;
    }
    find_exclusions(units, reading->dimensions);
    return true;
}
