#include "price/extractor.h"

static const struct json *find_item(struct json_parser *parser, const struct json *list,
                                    const struct path_step *step)
{
    if (list->kind != JSON_ARRAY)
        return NULL;
    JSON_FOR_EACH_ITEM (item, list) {
        const struct json *field = json_member(parser, item, step->key);

        if (!field || !json_is_string(field))
            continue;
        sb_str text = json_text(parser, field);
        g_autofree char *name = g_ascii_strdown(text.ptr, (gssize)text.len);
        if (rule_accepts(step->match, sb_str_of(name)))
            return item;
    }
    return NULL;
}

const struct json *extractor_follow(struct json_parser *parser, const struct json *value,
                                    const struct extractor_path *path)
{
    for (uint32_t i = 0; value && i < path->step_count; i++) {
        const struct path_step *step = &path->steps[i];

        if (step->match)
            value = find_item(parser, value, step);
        else
            value = json_member(parser, value, step->key);
    }
    return value;
}
