/* Hands a model call's usage attributes to the conversion that native events use. */
#include "event/usage_read.h"
#include "otlp/names.h"
#include "otlp/payload.h"
#include "transform/transformer.h"

#include <math.h>

enum {
    LARGEST_EXACT_REAL = 9000 /* In trillionths, it still fits the 53 bits of a double. */
};

static enum cache_rule cache_rule_of(const struct step *step, const struct item *item,
                                     enum cache_convention configured)
{
    if (configured != CACHE_BY_DIALECT)
        return configured == CACHE_SEPARATE ? CACHE_RULE_BESIDE : CACHE_RULE_INSIDE;
    if (item->usage_is_of_events && item->events_have_reply)
        return CACHE_RULE_BY_KEYS;
    if (step->quirks & QUIRK_CACHE_APART ||
        (step->quirks & QUIRK_ANTHROPIC_APART && usage_mentions(step->model.provider, "anthropic")))
        return CACHE_RULE_BESIDE;
    return CACHE_RULE_USUALLY_INSIDE;
}

/* False unless the number has at most twelve decimals. It spares most numbers being printed. */
static bool real_to_decimal(double real, struct decimal *decimal)
{
    if (!(real >= 0 && real < LARGEST_EXACT_REAL))
        return false;
    uint64_t digits = (uint64_t)llround(real * 1e12);

    *decimal = (struct decimal){digits, -DECIMAL_PICO};
    return (double)digits / 1e12 == real;
}

static void take_attribute(struct usage_reading *reading, struct otlp_request *request,
                           const struct usage_attribute *attribute)
{
    const struct any *value = &attribute->value;
    struct usage_path path = {NULL, attribute->key};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    struct decimal decimal;

    if (!attribute->row) {
        if (usage_key_is_no_count(KEYS_USAGE, path.name))
            return;
        path.name = text_mend(request->text, path.name, USAGE_MAX_NAME);
    }
    if (value->kind == ANY_INT) {
        bool is_negative = value->integer < 0;
        uint64_t size = is_negative ? -(uint64_t)value->integer : (uint64_t)value->integer;

        usage_take_number(reading, &reading->own, attribute->row, &path,
                          (struct decimal){size, 0, is_negative});
    } else if (value->kind == ANY_TEXT) {
        usage_take_text(reading, &reading->own, attribute->row, &path,
                        text_mend(request->text, value->text, TEXT_MAX_NAME));
    } else if (real_to_decimal(value->real, &decimal)) {
        usage_take_number(reading, &reading->own, attribute->row, &path, decimal);
    } else if (isfinite(value->real)) {
        g_ascii_dtostr(digits, sizeof digits, value->real);
        usage_take_text(reading, &reading->own, attribute->row, &path, sb_str_of(digits));
    } else if (isinf(value->real)) {
        usage_doubt_key(reading, COST_UNREADABLE_COUNT, &path);
    }
}

/* Vercel's metadata has an object for each provider, in which only a few members are usage. */
static void take_metadata(struct usage_reading *reading, struct json_parser *parser,
                          const struct json *metadata)
{
    JSON_FOR_EACH_MEMBER (key, metadata) {
        sb_str name = json_text(parser, key);
        const struct usage_key *row = usage_key_find(KEYS_USAGE, name);
        bool is_usage = sb_str_equal(name, sb_str_of("usage")) ||
                        sb_str_equal(name, sb_str_of("usageMetadata"));

        if (is_usage && key[1].kind == JSON_OBJECT)
            usage_take_object(reading, &reading->raw, parser, key + 1);
        else if (row && (key[1].kind == JSON_NUMBER || json_is_string(key + 1)))
            usage_take_text(reading, &reading->raw, row, &(struct usage_path){NULL, name},
                            json_text(parser, key + 1));
    }
}

static bool may_hold_usage(sb_str metadata)
{
    static const char *const words[] = {"oken", "cost", "Tier"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (memmem(metadata.ptr, metadata.len, words[i], strlen(words[i])))
            return true;
    }
    return false;
}

/* Anthropic's own object has these keys too, but no total. LiteLLM's has no input_tokens. */
static bool has_summary_keys(struct json_parser *parser, const struct json *usage)
{
    return json_member(parser, usage, "cache_read_tokens") ||
           (json_member(parser, usage, "cache_read_input_tokens") &&
            json_member(parser, usage, "input_tokens"));
}

/* With a total, which shows whether the input holds the cache, it can stand for the span's own.
 * So can a framework's summary, whose key for cache reads does not show that. */
static void take_object(struct usage_reading *reading, struct otlp_request *request,
                        const struct item *item, const struct json *usage)
{
    bool is_own = json_member(request->parser, usage, "total_tokens") &&
                  (item->usage_count == 0 || has_summary_keys(request->parser, usage));

    usage_take_object(reading, is_own ? &reading->own : &reading->raw, request->parser, usage);
}

static void take_usage_text(struct usage_reading *reading, struct otlp_request *request,
                            const struct item *item)
{
    bool is_usage = item_has(item, FACT_USAGE_TEXT);
    sb_str text = item_text(item, is_usage ? FACT_USAGE_TEXT : FACT_METADATA_TEXT);

    if (!text_starts_with(text, "{") || (!is_usage && !may_hold_usage(text)))
        return;
    const struct json *root = text_starts_with(text, "{'") ? request_parse_printed(request, text)
                                                           : request_parse(request, text);
    if (!root) {
        usage_doubt(reading->store, COST_UNREADABLE_COUNT,
                    sb_str_of(is_usage ? "usage object" : "providerMetadata"));
    } else if (is_usage) {
        take_object(reading, request, item, root);
    } else {
        JSON_FOR_EACH_MEMBER (provider, root) {
            if (provider[1].kind == JSON_OBJECT)
                take_metadata(reading, request->parser, provider + 1);
        }
    }
}

#define MISSING(count) COST_NOTE_MISSING_COUNT ": " count

/* A doubt for a count that the producer could have sent and did not, or NULL. */
static const char *missing_count(const struct usage_numbers *sent, unsigned quirks)
{
    bool has_input = usage_has(sent, MEANS_INPUT) || usage_has(sent, MEANS_PROMPT);
    bool has_output = usage_has(sent, MEANS_OUTPUT);

    if (quirks & (QUIRK_EMBEDDING | QUIRK_OMITS_ZEROS))
        return NULL;
    if (has_input != has_output)
        return has_input ? MISSING("output_tokens") : MISSING("input_tokens");
    if (!has_input || usage_has(sent, MEANS_CACHE_READ) || usage_has(sent, MEANS_CACHE_WRITE))
        return NULL;
    return MISSING("cache_read_tokens");
}

static void *keep_block(struct otlp_request *request, const void *block, size_t size)
{
    void *copy = g_memdup2(block, size);

    if (copy)
        g_ptr_array_add(request->blocks, copy);
    return copy;
}

/* Makes a copy of the usage live as long as the request. */
static void keep_lists(struct otlp_request *request, sb_usage *usage)
{
    sb_unit *units = keep_block(request, usage->units, usage->unit_count * sizeof *units);
    sb_label *conditions =
        keep_block(request, usage->conditions, usage->condition_count * sizeof *conditions);
    sb_usage_part *parts = keep_block(request, usage->parts, usage->part_count * sizeof *parts);

    for (size_t i = 0; i < usage->unit_count; i++)
        units[i].name = text_keep(request->text, units[i].name);
    for (size_t i = 0; i < usage->condition_count; i++)
        conditions[i] = (sb_label){text_keep(request->text, conditions[i].name),
                                   text_keep(request->text, conditions[i].value)};
    for (size_t i = 0; i < usage->part_count; i++)
        parts[i].model = text_keep(request->text, parts[i].model);
    usage->units = units;
    usage->conditions = conditions;
    usage->parts = parts;
    if (usage->doubt.ptr)
        usage->doubt = text_keep(request->text, usage->doubt);
}

/* A billed amount comes before an estimate. */
static void read_cost(struct step *step, const struct item *item,
                      const struct usage_reading *reading)
{
    int64_t *picousd = &step->model.picousd;

    *picousd = reading->picousd;
    step->model.is_estimate = reading->cost_is_estimate || step->quirks & QUIRK_ESTIMATES;
    if (*picousd == 0)
        item_number(item, FACT_COST, DECIMAL_PICO, picousd);
    if (*picousd == 0)
        step->model.is_estimate = item_number(item, FACT_ESTIMATE, DECIMAL_PICO, picousd);
}

static enum usage_grade grade_of(const sb_usage *usage)
{
    /* No real call is free of counts: zeros stand in for those that never came. */
    if (usage_all_input(usage) + usage->output_tokens == 0 && usage->unit_count == 0)
        return USAGE_MISSING;
    return usage->doubt.ptr ? USAGE_UNSURE : USAGE_SURE;
}

/* The key of the conventions, reasoning.output_tokens, is always a part of the output. */
static void take_reasoning_as_thoughts(struct usage_numbers *numbers, const struct item *item)
{
    if (!usage_has(numbers, MEANS_REASONING))
        return;
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++) {
        if (sb_str_equal(item->usage[i].key, sb_str_of("reasoning.output_tokens")))
            return;
    }
    numbers->values[MEANS_THOUGHTS] = numbers->values[MEANS_REASONING];
    numbers->values[MEANS_REASONING] = 0;
    numbers->given |= UINT64_C(1) << MEANS_THOUGHTS;
}

static sb_str provider_from_transforms(const struct step *step, const struct otlp_request *request)
{
    struct event call;

    event_init(&call, SB_KIND_MODEL_CALL_COMPLETE);
    call.base.service = request->service;
    call.base.labels = step->origin->labels;
    call.base.label_count = step->origin->label_count;
    call.call.model = step->name;
    call.call.provider = step->model.provider;
    return transformer_provider(request->transformer, &call.base);
}

/* Frameworks sum a usage up under these keys. An API that has both has a cache count too. */
static bool may_be_summary(const struct usage_numbers *raw)
{
    return usage_has(raw, MEANS_INPUT) && usage_has(raw, MEANS_TOTAL);
}

/* `raw` is a usage from the reply's payload, or NULL. */
static void read_usage(struct step *step, const struct item *item, struct otlp_request *request,
                       const struct json *raw)
{
    struct usage_store store;
    struct usage_reading reading;

    usage_reading_start(&reading, &store, step->model.provider, step->name);
    reading.cache_rule = cache_rule_of(step, item, request->cache_convention);
    if (transformer_sets_provider(request->transformer))
        reading.set_provider = provider_from_transforms(step, request);
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++)
        take_attribute(&reading, request, &item->usage[i]);
    if (item->usage_count > ITEM_MAX_USAGE)
        usage_doubt(&store, COST_USAGE_TOO_LARGE, sb_str_of("attributes"));
    if (item->usage_is_of_events && item->events_differ_in_input)
        usage_doubt(&store, COST_CONTRADICTION, sb_str_of("input_tokens"));
    if (step->quirks & QUIRK_TOOL_IS_TOTAL)
        reading.own.values[MEANS_TOOL_PROMPT] = 0;
    if (step->quirks & QUIRK_THOUGHTS_APART)
        take_reasoning_as_thoughts(&reading.own, item);
    if (raw)
        take_object(&reading, request, item, raw);
    else
        take_usage_text(&reading, request, item);
    usage_settle(&reading);

    sb_usage *usage = &step->model.usage;
    *usage = store.usage;
    if (!usage_is_plain(usage))
        keep_lists(request, usage);
    /* A payload's usage may be a framework's summary too, which lacks counts as a span can. */
    if (!usage->doubt.ptr && (raw || !reading.is_from_raw || may_be_summary(&reading.raw)))
        usage->doubt = sb_str_of(
            missing_count(reading.is_from_raw ? &reading.raw : &reading.own, step->quirks));
    step->model.grade = grade_of(usage);
    if (!step->model.tier.ptr && reading.tier.ptr)
        step->model.tier = text_keep(request->text, reading.tier);
    read_cost(step, item, &reading);
}

/* A payload may be a model's own words, so it can only say more about the span's counts, and
 * stands alone only beside a provider's id, the model that its span lacks, or a reply's envelope.
 */
static bool is_better(const struct step *tried, const struct step *step, bool stands_alone)
{
    const sb_usage *fuller = &tried->model.usage;
    int64_t input = usage_all_input(&step->model.usage);

    if (step->model.grade == USAGE_MISSING)
        return stands_alone;
    return tried->model.grade == USAGE_SURE &&
           (usage_all_input(fuller) == input || fuller->input_tokens == input);
}

/* The provider's own object also says how long cache writes last. */
static bool wants_usage(const struct step *step)
{
    return step->model.grade != USAGE_SURE || step->model.usage.cache_write_tokens > 0;
}

static bool wants_payload(const struct step *step, const struct item *item)
{
    return item_has(item, FACT_REPLY) &&
           (!step->name.ptr || !step->model.response_id.ptr || wants_usage(step));
}

static void take_payload(struct step *step, const struct item *item, struct otlp_request *request,
                         struct payload payload)
{
    bool gives_model = !step->name.ptr && payload.model.len > 0;

    step->model.is_said_cached |= payload.is_cached;
    if (gives_model)
        step->name =
            text_keep(request->text, text_mend(request->text, payload.model, TEXT_MAX_NAME));
    if (!step->model.response_id.ptr && text_is_identifier(payload.response_id))
        step->model.response_id = text_keep(request->text, payload.response_id);
    if (payload.usage && wants_usage(step)) {
        struct step tried = *step;

        read_usage(&tried, item, request, payload.usage);
        if (is_better(&tried, step, gives_model || payload.response_id.ptr || payload.has_envelope))
            *step = tried;
    }
}

void step_read_usage(struct step *step, const struct item *item, struct otlp_request *request)
{
    sb_str response_id = name_of_fact(request, item, FACT_RESPONSE_ID);

    if (response_id.ptr && !text_starts_among(response_id, made_up_id_starts))
        step->model.response_id = response_id;
    step->model.request_id = name_of_fact(request, item, FACT_REQUEST_ID);
    read_usage(step, item, request, NULL);

    sb_str reply = item_text(item, FACT_REPLY);
    if (wants_payload(step, item))
        take_payload(step, item, request, payload_read_json(request, reply));
    if (wants_payload(step, item) &&
        (!step->model.response_id.ptr || step->model.grade != USAGE_SURE))
        take_payload(step, item, request, payload_read_printed(request, reply));
}
