#include "input/parsed.h"

#include "input/framer.h"

enum {
    MOST_VALUES = 1 << 17
};

struct parsed parsed_new(void)
{
    return (struct parsed){json_parser_new(), g_array_new(false, false, sizeof(struct json))};
}

void parsed_clear(struct parsed *parsed)
{
    json_parser_free(parsed->parser);
    g_array_unref(parsed->values);
}

void parsed_fill(struct parsed *parsed, sb_str text)
{
    struct stretch rest = {text.ptr, text.ptr + text.len, true};
    struct framer framer = {0};
    const char *cause;

    g_array_set_size(parsed->values, 0);
    parsed->next = 0;
    for (const char *end; framer_seek(&framer, &rest) && (end = framer_guess(&framer, &rest));) {
        sb_str record = {rest.at, (size_t)(end - rest.at)};
        const struct json *root = json_parse(parsed->parser, record, &cause);

        if (!root || parsed->values->len + root->span > MOST_VALUES)
            return;
        g_array_append_vals(parsed->values, root, root->span);
        framer_pass(&framer, &rest, end);
    }
}

const struct json *parsed_find(struct parsed *parsed, sb_str record)
{
    while (parsed->next < parsed->values->len) {
        const struct json *root = &g_array_index(parsed->values, struct json, parsed->next);

        if (root->text >= record.ptr)
            return root->text == record.ptr && root->len == record.len ? root : NULL;
        parsed->next += root->span;
    }
    return NULL;
}
