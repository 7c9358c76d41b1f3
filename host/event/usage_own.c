#include "event/usage_own.h"

#include "common/decimal.h"
#include "event/fields.h"

const char *usage_read_own(struct json_parser *parser, const struct json *object,
                           struct usage_store *store)
{
    const struct json *units = json_member(parser, object, "units");
    const struct json *conditions = json_member(parser, object, "conditions");
    const struct json *parts = json_member(parser, object, "parts");
    const struct json *doubt = json_member(parser, object, "doubt");
    struct decimal number;
    int64_t millionths;

    if (doubt && json_is_string(doubt))
        store->usage.doubt = json_text(parser, doubt);
    if (units && units->kind == JSON_OBJECT) {
        JSON_FOR_EACH_MEMBER (key, units) {
            if (!decimal_parse(json_text(parser, key + 1), &number) ||
                !decimal_scale(number, USAGE_UNIT_SCALE, &millionths))
                return "expected a number for each unit";
            usage_add_unit(store, json_text(parser, key), millionths);
        }
    }
    if (conditions && conditions->kind == JSON_OBJECT) {
        JSON_FOR_EACH_MEMBER (key, conditions)
            usage_set_condition(store, json_text(parser, key), json_text(parser, key + 1));
    }
    if (parts && parts->kind == JSON_ARRAY)
        usage_doubt(store, COST_UNKNOWN_COUNT, sb_str_of("parts"));
    return NULL;
}
