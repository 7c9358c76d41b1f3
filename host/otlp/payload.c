#include "otlp/payload.h"

#include "otlp/dialects.h"
#include "otlp/text.h"

static bool is(sb_str name, const char *word)
{
    return sb_str_equal(name, sb_str_of(word));
}

/* Messages and tool calls have an `id` too, so that of a reply must look like one. */
static bool is_response_id(sb_str name, sb_str value)
{
    if (is(name, "id"))
        return text_starts_among(value, response_id_starts);
    return is(name, "response_id") || is(name, "responseId");
}

/* A reply is an object with a usage or a model. */
static void read_members(struct payload *payload, struct json_parser *parser,
                         const struct json *object)
{
    bool is_reply = false;
    sb_str id = {0};

    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = {key->text, key->len};

        if (key[1].kind == JSON_OBJECT && text_is_among(name, reply_usage_keys)) {
            is_reply = true;
            payload->usage = payload->usage ? payload->usage : key + 1;
        } else if (key[1].kind == JSON_STRING) {
            is_reply |= is(name, "model") || is(name, "model_name");
            if (is_response_id(name, json_text(parser, key + 1)))
                id = json_text(parser, key + 1);
        }
    }
    if (is_reply && !payload->response_id.ptr)
        payload->response_id = id;
}

/* The parser limits the depth. */
static void search(struct payload *payload, struct json_parser *parser, const struct json *value)
{
    if (payload->response_id.ptr && payload->usage)
        return;
    if (value->kind == JSON_ARRAY) {
        JSON_FOR_EACH_ITEM (item, value)
            search(payload, parser, item);
    } else if (value->kind == JSON_OBJECT) {
        read_members(payload, parser, value);
        JSON_FOR_EACH_MEMBER (key, value) {
            if (key[1].span > 1 && !text_is_among((sb_str){key->text, key->len}, reply_content_keys))
                search(payload, parser, key + 1);
        }
    }
}

struct payload payload_search(struct json_parser *parser, const struct json *root)
{
    struct payload payload = {0};

    if (root)
        search(&payload, parser, root);
    return payload;
}
