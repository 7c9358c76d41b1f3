/* Reads a provider's extractors from the price file. */
#include "price/reading.h"

/* A kind of step that a later format adds leads nowhere. */
static bool read_step(struct reading *reading, const struct json *value, struct path_step *step)
{
    if (json_is_string(value)) {
        step->key = reading_keep(reading, value, false).ptr;
        return true;
    }
    const struct json *field = reading_member(reading, value, "field");
    const struct json *match = reading_member(reading, value, "match");
    struct rule *rule = reading_alloc(reading, 1, sizeof *rule);

    *step = (struct path_step){"", rule};
    if (!field || !match || !json_is_string(field))
        return reading_ignore(reading, value, "an unknown kind of step in an extractor");
    step->key = reading_keep(reading, field, false).ptr;
    return read_rule(reading, match, rule);
}

static bool read_path(struct reading *reading, const struct json *object,
                      struct extractor_path *path)
{
    const char *name = "path";
    const struct json *value = reading_member(reading, object, name);

    if (value && json_is_string(value)) {
        *path = (struct extractor_path){reading_alloc(reading, 1, sizeof *path->steps), 1};
        return read_step(reading, value, path->steps);
    }
    if (!reading_expect(reading, object, value, name, JSON_ARRAY) || !value)
        return false;
    path->steps = reading_alloc(reading, reading_count(value), sizeof *path->steps);
    JSON_FOR_EACH_ITEM (item, value) {
        if (!read_step(reading, item, &path->steps[path->step_count++]))
            return false;
    }
    return true;
}

static bool read_mapping(struct reading *reading, const struct json *object,
                         struct extractor_mapping *mapping)
{
    const struct json *unit = reading_member(reading, object, "dest");

    if (!reading_expect(reading, object, unit, "dest", JSON_STRING))
        return false;
    mapping->unit = reading_keep(reading, unit, false);
    return read_path(reading, object, &mapping->path);
}

static bool read_extractor(struct reading *reading, const struct json *object,
                           struct extractor *extractor)
{
    const struct json *list = reading_member(reading, object, "mappings");

    if (!reading_expect(reading, object, list, "mappings", JSON_ARRAY))
        return false;
    extractor->mappings = reading_alloc(reading, reading_count(list), sizeof *extractor->mappings);
    JSON_FOR_EACH_ITEM (item, list) {
        if (!read_mapping(reading, item, &extractor->mappings[extractor->mapping_count++]))
            return false;
    }
    return true;
}

bool read_extractors(struct reading *reading, const struct json *object, struct provider *provider)
{
    const struct json *list = reading_member(reading, object, "extractors");

    if (!list)
        return true;
    if (!reading_expect(reading, object, list, "extractors", JSON_ARRAY))
        return false;
    provider->extractors = reading_alloc(reading, reading_count(list), sizeof(struct extractor));
    JSON_FOR_EACH_ITEM (item, list) {
        if (!read_extractor(reading, item, &provider->extractors[provider->extractor_count++]))
            return false;
    }
    return true;
}
