#include "event/usage_read.h"

#include "base/name.h"

enum {
    MOST_PLAIN_DIGITS = 15
};

struct walk {
    struct usage_reading *reading;
    struct usage_numbers *numbers;
    struct json_parser *parser;
};

static void walk_object(const struct walk *walk, enum key_table table,
                        const struct usage_path *outer, const struct json *object);

static bool is_scalar(const struct json *value)
{
    return value->kind != JSON_OBJECT && value->kind != JSON_ARRAY;
}

/* The text that says what an item of a list counts, or null. */
static sb_str kind_of_item(const struct walk *walk, const struct json *item)
{
    static const char *const names[] = {"modality", "ttl", "type"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct json *kind = json_member(walk->parser, item, names[i]);

        if (kind && json_is_string(kind))
            return json_text(walk->parser, kind);
    }
    return (sb_str){0};
}

/* Nearly every count is a few digits and nothing else. */
static inline bool read_digits(const struct json *value, struct decimal *number)
{
    *number = (struct decimal){0};
    if (value->kind != JSON_NUMBER || value->len > MOST_PLAIN_DIGITS)
        return false;
    for (const char *at = value->text; at < value->text + value->len; at++) {
        if (*at < '0' || *at > '9')
            return false;
        number->digits = number->digits * 10 + (uint64_t)(*at - '0');
    }
    return true;
}

static void take_scalar(const struct walk *walk, const struct usage_key *row,
                        const struct usage_path *path, const struct json *value)
{
    /* Data frames write NaN for a value that is not there. */
    if (value->kind == JSON_NULL || (value->kind == JSON_NONFINITE && value->text[0] == 'N'))
        return;
    if (value->kind == JSON_NONFINITE && !row)
        usage_doubt_key(walk->reading, COST_UNKNOWN_COUNT, path);
    usage_take_text(walk->reading, walk->numbers, row, path, json_text(walk->parser, value));
}

/* A value that no rule knows may still hold counts, at any depth. */
static void walk_unknown(const struct walk *walk, const struct usage_path *path,
                         const struct json *value)
{
    if (value->kind == JSON_OBJECT) {
        walk_object(walk, KEYS_NONE, path, value);
    } else if (value->kind == JSON_ARRAY) {
        JSON_FOR_EACH_ITEM (item, value) {
            struct usage_path kind = {path, kind_of_item(walk, item)};

            walk_unknown(walk, kind.name.ptr ? &kind : path, item);
        }
    } else {
        take_scalar(walk, NULL, path, value);
    }
}

static bool is_count_of_item(sb_str key)
{
    static const sb_str names[] = {NAME("tokenCount"),  NAME("token_count"),  NAME("tokens"),
                                   NAME("inputTokens"), NAME("input_tokens"), NAME("count")};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (name_equal(names[i], key))
            return true;
    }
    return false;
}

/* Items such as {"modality": "AUDIO", "tokenCount": 5}. Two of one kind add up. */
static void walk_item(const struct walk *walk, const struct usage_key *row,
                      const struct usage_path *kind, const struct json *item)
{
    JSON_FOR_EACH_MEMBER (key, item) {
        struct usage_path path = {kind, json_text(walk->parser, key)};
        struct usage_numbers *numbers = walk->numbers;

        if (!is_count_of_item(path.name) || !is_scalar(key + 1)) {
            walk_unknown(walk, &path, key + 1);
        } else if (row->meaning < MEANS_NUMBERS) {
            int64_t earlier = usage_number(numbers, row->meaning);

            numbers->values[row->meaning] = 0;
            take_scalar(walk, row, &path, key + 1);
            numbers->values[row->meaning] += MIN(earlier, USAGE_MAX_COUNT);
        }
    }
}

static void walk_list(const struct walk *walk, enum key_table kinds, const struct usage_path *path,
                      const struct json *list)
{
    JSON_FOR_EACH_ITEM (item, list) {
        struct usage_path kind = {path, kind_of_item(walk, item)};
        const struct usage_key *row = usage_key_find(kinds, kind.name);

        if (row && row->meaning != MEANS_NESTED)
            walk_item(walk, row, &kind, item);
        else
            walk_unknown(walk, kind.name.ptr ? &kind : path, item);
    }
}

static sb_usage_part read_part(const struct walk *walk, const struct usage_path *path,
                               const struct json *item)
{
    const struct json *model = json_member(walk->parser, item, "model");
    struct usage_numbers numbers;
    sb_usage usage;

    usage_numbers_start(&numbers);
    walk_object(&(struct walk){walk->reading, &numbers, walk->parser}, KEYS_USAGE, path, item);
    if (usage_separate(walk->reading, &numbers, CACHE_RULE_BY_KEYS, &usage))
        usage_doubt_key(walk->reading, COST_CONTRADICTION, path);
    if (numbers.given >> (MEANS_TOTAL + 1) || usage.web_searches > 0)
        usage_doubt_key(walk->reading, COST_UNKNOWN_COUNT, path);
    return (sb_usage_part){
        model && json_is_string(model) ? json_text(walk->parser, model) : sb_str_of(""),
        MIN(usage.input_tokens, USAGE_MAX_COUNT),
        usage.cache_read_tokens,
        MIN(usage.cache_write_tokens, USAGE_MAX_COUNT),
        MIN(usage.output_tokens, USAGE_MAX_COUNT),
        usage.cache_write_1h_tokens,
    };
}

/* Anthropic's counts include the iterations that wrote the message, and no others. */
static void take_iteration(const struct walk *walk, const struct usage_key *row,
                           const struct usage_path *outer, const struct json *item)
{
    struct usage_path type = {outer, kind_of_item(walk, item)};
    const struct usage_path *path = type.name.ptr ? &type : outer;
    sb_usage_part part = read_part(walk, path, item);
    int64_t *repeated = &walk->numbers->repeated_tokens;

    walk->numbers->has_iterations = true;
    if (row->signs & SIGN_ECHO || sb_str_equal(type.name, sb_str_of("message")) ||
        sb_str_equal(type.name, sb_str_of("fallback_message"))) {
        *repeated = MIN(*repeated + usage_part_tokens(&part), 4 * USAGE_MAX_COUNT);
    } else if (usage_part_tokens(&part) > 0) {
        if (!sb_str_equal(type.name, sb_str_of("compaction")) &&
            !sb_str_equal(type.name, sb_str_of("advisor_message")))
            usage_doubt_key(walk->reading, COST_UNKNOWN_COUNT, path);
        usage_add_part(walk->reading->store, &part);
    }
}

static void walk_parts(const struct walk *walk, const struct usage_key *row,
                       const struct usage_path *path, const struct json *list)
{
    JSON_FOR_EACH_ITEM (item, list) {
        if (item->kind != JSON_OBJECT) {
            walk_unknown(walk, path, item);
        } else if (row->meaning == MEANS_ITERATIONS) {
            take_iteration(walk, row, path, item);
        } else {
            sb_usage_part part = read_part(walk, path, item);

            usage_add_part(walk->reading->store, &part);
        }
    }
}

/* One of sb_usage's own counts is that count wherever it stands. Inside `units`, its key does
 * not show another producer's form. */
static void take_unit(const struct walk *walk, const struct usage_path *path,
                      const struct json *value)
{
    const struct usage_key *row = usage_key_find(KEYS_USAGE, path->name);
    unsigned not_ours = walk->numbers->signs & SIGN_NOT_OURS;

    if (row && is_scalar(value) &&
        (row->meaning <= MEANS_TOTAL || row->meaning == MEANS_REQUESTS ||
         row->meaning == MEANS_ANNOTATED_PAGES))
        take_scalar(walk, row, path, value);
    else
        walk_unknown(walk, path, value);
    walk->numbers->signs = (walk->numbers->signs & ~SIGN_NOT_OURS) | not_ours;
}

/* Our own `units` and `conditions`, whose names are taken as they are. */
static void walk_named(const struct walk *walk, const struct usage_key *row,
                       const struct usage_path *outer, const struct json *object)
{
    JSON_FOR_EACH_MEMBER (key, object) {
        struct usage_path path = {NULL, json_text(walk->parser, key)};

        if (row->meaning == MEANS_UNITS) {
            take_unit(walk, &path, key + 1);
        } else if (json_is_string(key + 1)) {
            usage_set_condition(walk->reading->store, path.name, json_text(walk->parser, key + 1));
        } else {
            path.outer = outer;
            walk_unknown(walk, &path, key + 1);
        }
    }
}

static void walk_nested(const struct walk *walk, const struct usage_key *row,
                        const struct usage_path *path, const struct json *value)
{
    bool is_object = value->kind == JSON_OBJECT;
    bool may_have_raw = walk->numbers == &walk->reading->own;

    walk->numbers->signs |= row->meaning == MEANS_SIGN ? 0 : row->signs;
    if (is_object && row->object)
        walk_object(walk, row->object, path, value);
    else if (!is_object && row->list)
        walk_list(walk, row->list, path, value);
    else if (is_object && row->meaning == MEANS_RAW)
        usage_take_object(walk->reading, may_have_raw ? &walk->reading->raw : walk->numbers,
                          walk->parser, value);
    else if (!is_object && (row->meaning == MEANS_ITERATIONS || row->meaning == MEANS_PARTS))
        walk_parts(walk, row, path, value);
    else if (is_object && (row->meaning == MEANS_UNITS || row->meaning == MEANS_CONDITIONS))
        walk_named(walk, row, path, value);
    else if (row->meaning <= MEANS_TOTAL)
        take_scalar(walk, row, path, value);
    else
        walk_unknown(walk, path, value);
}

static void walk_object(const struct walk *walk, enum key_table table,
                        const struct usage_path *outer, const struct json *object)
{
    JSON_FOR_EACH_MEMBER (key, object) {
        const struct json *value = key + 1;
        struct decimal number;

        if (value->kind == JSON_NULL)
            continue;
        struct usage_path path = {outer, json_text(walk->parser, key)};
        const struct usage_key *row = usage_key_find(table, path.name);
        if (row && read_digits(value, &number))
            usage_take_number(walk->reading, walk->numbers, row, &path, number);
        else if (row && is_scalar(value))
            take_scalar(walk, row, &path, value);
        else if (row)
            walk_nested(walk, row, &path, value);
        else if (!is_scalar(value) || !usage_key_is_no_count(table, path.name))
            walk_unknown(walk, &path, value);
    }
}

void usage_take_object(struct usage_reading *reading, struct usage_numbers *numbers,
                       struct json_parser *parser, const struct json *object)
{
    walk_object(&(struct walk){reading, numbers, parser}, KEYS_USAGE, NULL, object);
}

static void describe_call(const struct usage_reading *reading, struct event *event)
{
    sb_model_call_complete *call = &event->call;

    if (!call->service_tier.ptr)
        call->service_tier = reading->tier;
    if (reading->picousd > 0 && call->cost_source == SB_COST_UNPRICED) {
        event_set_cost(event, reading->picousd, SB_COST_REPORTED);
        call->cost_is_estimate = reading->cost_is_estimate;
    }
}

const char *usage_finish(struct usage_reading *reading, struct event *event)
{
    bool is_call = event->base.kind == SB_KIND_MODEL_CALL_COMPLETE;
    const sb_usage *usage = &event->store.usage;

    if (usage_settle(reading)) {
        *(is_call ? &event->call.usage : &event->run.total_usage) = usage;
        event->base.flags |= usage->doubt.ptr ? SB_EVENT_USAGE_UNSURE : 0;
    }
    if (is_call)
        describe_call(reading, event);
    return reading->cause;
}

const char *usage_read(struct json_parser *parser, const struct json *object, struct event *event)
{
    bool is_call = event->base.kind == SB_KIND_MODEL_CALL_COMPLETE;
    struct usage_reading reading;

    if (object->kind != JSON_OBJECT)
        return "expected an object of token counts";
    usage_reading_start(&reading, &event->store, is_call ? event->call.provider : (sb_str){0},
                        is_call ? event->call.model : (sb_str){0});
    reading.set_provider = event->set_provider;
    usage_take_object(&reading, &reading.own, parser, object);
    return usage_finish(&reading, event);
}
