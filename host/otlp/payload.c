#include "otlp/payload.h"

#include "common/decimal.h"
#include "otlp/printed.h"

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

bool payload_says_free(struct json_parser *parser, const struct json *object, const char *key)
{
    const struct json *cost = json_member(parser, object, key);
    struct decimal amount;

    return cost && cost->kind == JSON_NUMBER && decimal_parse(json_text(parser, cost), &amount) &&
           amount.digits == 0;
}

/* LangChain adds a total_cost of 0 to the usage of a reply from its cache, and to no other. */
static bool tells_of_cache(struct json_parser *parser, sb_str name, const struct json *usage)
{
    return is(name, "usage_metadata") && payload_says_free(parser, usage, "total_cost");
}

/* A reply is an object with a usage or a model. */
static void read_members(struct payload *payload, struct json_parser *parser,
                         const struct json *object)
{
    sb_str model = {0};
    sb_str id = {0};
    const struct json *usage = NULL;
    bool has_envelope = false;

    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = {key->text, key->len};

        has_envelope |= text_is_among(name, reply_envelope_keys);
        if (key[1].kind == JSON_OBJECT && text_is_among(name, reply_usage_keys)) {
            usage = usage ? usage : key + 1;
            payload->is_cached |= tells_of_cache(parser, name, key + 1);
        } else if (key[1].kind == JSON_STRING) {
            if (is(name, "model") || is(name, "model_name"))
                model = json_text(parser, key + 1);
            if (is_response_id(name, json_text(parser, key + 1)))
                id = json_text(parser, key + 1);
        }
    }
    /* The usage beside the id is the provider's own. */
    if (usage && (id.ptr || !payload->usage)) {
        payload->usage = usage;
        payload->model = model;
        payload->has_envelope = has_envelope;
    }
    if ((usage || model.ptr) && !payload->response_id.ptr)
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
            if (key[1].span > 1 &&
                !text_is_among((sb_str){key->text, key->len}, reply_content_keys))
                search(payload, parser, key + 1);
        }
    }
}

struct payload payload_read_json(struct otlp_request *request, sb_str text)
{
    const struct json *root = request_parse(request, text);
    struct payload payload = {0};

    if (root)
        search(&payload, request->parser, root);
    return payload;
}

/* The items inside one of OpenAI's responses have ids such as Anthropic's replies have. */
static sb_str printed_response_id(sb_str text)
{
    sb_str found = {0};

    while ((text = printed_member(text, "id")).ptr) {
        sb_str id = printed_string(text);

        if (text_starts_with(id, "msg_"))
            found = found.ptr ? found : id;
        else if (text_starts_among(id, response_id_starts))
            return id;
    }
    return found;
}

static sb_str printed_last_member(sb_str text, const char *name)
{
    sb_str last = {0};

    while ((text = printed_member(text, name)).ptr)
        last = text;
    return last;
}

struct payload payload_read_printed(struct otlp_request *request, sb_str text)
{
    struct payload payload = {0};
    sb_str last = printed_last_member(text, "usage");

    if (!last.ptr)
        return payload;
    const struct json *usage = request_parse_printed(request, last);
    if (usage && usage->kind == JSON_OBJECT)
        payload = (struct payload){printed_response_id(text), usage};
    return payload;
}

sb_str payload_read_model(struct otlp_request *request, sb_str settings)
{
    const struct json *root = request_parse(request, settings);
    sb_str model = {0};

    if (root) {
        const struct json *value = json_member(request->parser, root, "model");

        if (value && json_is_string(value))
            model = json_text(request->parser, value);
    } else {
        model = printed_string(printed_last_member(settings, "model"));
    }
    /* A printed prompt may have such a member too, so no sentence is kept. */
    if (model.len == 0 || memchr(model.ptr, ' ', model.len))
        return (sb_str){0};
    return text_keep(request->text, text_mend(request->text, model, TEXT_MAX_NAME));
}
