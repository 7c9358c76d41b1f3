#include "event/usage.h"

#include "base/decimal.h"

/* What a producer's count means. */
enum meaning {
    INPUT,       /* Uncached, unless INPUT_DETAIL_... are there too. */
    PROMPT,      /* All input, cached or not. */
    TOOL_PROMPT, /* Input that PROMPT leaves out. */
    CACHE_READ,
    CACHE_WRITE,
    INPUT_DETAIL_READ,  /* Cache reads that are a part of INPUT or PROMPT. */
    INPUT_DETAIL_WRITE, /* Cache writes, likewise. */
    CACHE_WRITE_5M,
    CACHE_WRITE_1H,
    OUTPUT,
    REASONING, /* A part of OUTPUT. */
    THOUGHTS,  /* Reasoning that OUTPUT leaves out. */
    TOTAL,
    SEARCHES,
    MEANINGS,

    NESTED,    /* An object of more counts. */
    TIER,      /* Anthropic names the service tier here. */
    ESTIMATED, /* lauren-ai's mark on the zeros that stand in for missing usage. */
};

struct spelling {
    sb_str name;
    enum meaning meaning;
    const struct spelling *nested;
};

// clang-format off
#define NAME(text) {(text), sizeof(text) - 1}

static const struct spelling input_details[] = {
    {NAME("cached_tokens"), INPUT_DETAIL_READ},
    {NAME("cache_write_tokens"), INPUT_DETAIL_WRITE},
    {{0}},
};
static const struct spelling output_details[] = {{NAME("reasoning_tokens"), REASONING}, {{0}}};
static const struct spelling cache_creation[] = {
    {NAME("ephemeral_5m_input_tokens"), CACHE_WRITE_5M},
    {NAME("ephemeral_1h_input_tokens"), CACHE_WRITE_1H},
    {{0}},
};
static const struct spelling server_tools[] = {{NAME("web_search_requests"), SEARCHES}, {{0}}};
static const struct spelling metadata[] = {{NAME("estimated"), ESTIMATED}, {{0}}};

static const struct spelling spellings[] = {
    /* Ours. */
    {NAME("input_tokens"), INPUT},
    {NAME("output_tokens"), OUTPUT},
    {NAME("cache_read_tokens"), CACHE_READ},
    {NAME("cache_write_tokens"), CACHE_WRITE},
    {NAME("reasoning_tokens"), REASONING},
    {NAME("cache_write_1h_tokens"), CACHE_WRITE_1H},
    {NAME("web_searches"), SEARCHES},
    /* OpenAI's two APIs, and those that copy them. */
    {NAME("prompt_tokens"), PROMPT},
    {NAME("completion_tokens"), OUTPUT},
    {NAME("total_tokens"), TOTAL},
    {NAME("prompt_tokens_details"), NESTED, input_details},
    {NAME("input_tokens_details"), NESTED, input_details},
    {NAME("completion_tokens_details"), NESTED, output_details},
    {NAME("output_tokens_details"), NESTED, output_details},
    {NAME("prompt_cache_hit_tokens"), INPUT_DETAIL_READ},
    /* Anthropic. */
    {NAME("cache_read_input_tokens"), CACHE_READ},
    {NAME("cache_creation_input_tokens"), CACHE_WRITE},
    {NAME("cache_creation"), NESTED, cache_creation},
    {NAME("server_tool_use"), NESTED, server_tools},
    {NAME("service_tier"), TIER},
    /* Gemini, from its REST API and from its Python SDK. */
    {NAME("promptTokenCount"), PROMPT},
    {NAME("prompt_token_count"), PROMPT},
    {NAME("toolUsePromptTokenCount"), TOOL_PROMPT},
    {NAME("tool_use_prompt_token_count"), TOOL_PROMPT},
    {NAME("cachedContentTokenCount"), INPUT_DETAIL_READ},
    {NAME("cached_content_token_count"), INPUT_DETAIL_READ},
    {NAME("candidatesTokenCount"), OUTPUT},
    {NAME("candidates_token_count"), OUTPUT},
    {NAME("thoughtsTokenCount"), THOUGHTS},
    {NAME("thoughts_token_count"), THOUGHTS},
    /* Bedrock. */
    {NAME("inputTokens"), INPUT},
    {NAME("outputTokens"), OUTPUT},
    {NAME("cacheReadInputTokens"), CACHE_READ},
    {NAME("cacheWriteInputTokens"), CACHE_WRITE},
    /* lauren-ai. */
    {NAME("provider_metadata"), NESTED, metadata},
    {{0}},
};
// clang-format on

struct found {
    int64_t counts[MEANINGS];
    uint32_t given; /* A bit for each meaning. */
    sb_str tier;
    bool estimated;
};

const char *usage_read_count(sb_str text, int64_t *count)
{
    if (decimal_to_int(text, count) && *count >= 0 && *count <= USAGE_MAX_COUNT)
        return NULL;
    return "expected a whole number from 0 to 10^15";
}

static const char *collect(struct json_parser *parser, const struct json *object,
                           const struct spelling *table, struct found *found)
{
    JSON_FOR_EACH_MEMBER (key, object) {
        const struct json *value = key + 1;
        const struct spelling *row = table;
        sb_str name = json_text(parser, key);
        const char *cause = NULL;

        while (row->name.ptr && !sb_str_equal(row->name, name))
            row++;
        if (!row->name.ptr || value->kind == JSON_NULL)
            continue;
        if (row->meaning < MEANINGS) {
            cause = usage_read_count(json_text(parser, value), &found->counts[row->meaning]);
            found->given |= 1U << row->meaning;
        } else if (row->meaning == NESTED && value->kind == JSON_OBJECT) {
            cause = collect(parser, value, row->nested, found);
        } else if (row->meaning == TIER && json_is_string(value)) {
            found->tier = json_text(parser, value);
        } else if (row->meaning == ESTIMATED) {
            found->estimated = json_is_true(value);
        }
        if (cause)
            return cause;
    }
    return NULL;
}

static const char *separate_input(const struct found *found, sb_usage *usage)
{
    const int64_t *count = found->counts;

    usage->cache_read_tokens = MAX(count[CACHE_READ], count[INPUT_DETAIL_READ]);
    usage->cache_write_tokens = MAX(count[CACHE_WRITE], count[INPUT_DETAIL_WRITE]);
    if (usage->cache_write_tokens == 0)
        usage->cache_write_tokens = count[CACHE_WRITE_5M] + count[CACHE_WRITE_1H];
    usage->cache_write_1h_tokens = count[CACHE_WRITE_1H];

    if (found->given & 1U << PROMPT)
        usage->input_tokens = count[PROMPT] - usage->cache_read_tokens - usage->cache_write_tokens;
    else
        usage->input_tokens = count[INPUT] - count[INPUT_DETAIL_READ] - count[INPUT_DETAIL_WRITE];
    if (usage->input_tokens < 0)
        return "cached tokens exceed the input count that includes them";
    usage->input_tokens += count[TOOL_PROMPT];
    if (usage->cache_write_1h_tokens > usage->cache_write_tokens)
        return "one-hour cache writes exceed the cache writes that include them";
    return NULL;
}

static void separate_output(const struct found *found, sb_usage *usage)
{
    const int64_t *count = found->counts;
    /* xAI uses OpenAI's names but leaves reasoning out of the output, as its total shows. */
    bool reasoning_apart =
        count[TOTAL] == MAX(count[PROMPT], count[INPUT]) + count[OUTPUT] + count[REASONING] &&
        !count[CACHE_READ] && !count[CACHE_WRITE];

    usage->reasoning_tokens = count[REASONING] + count[THOUGHTS];
    usage->output_tokens =
        count[OUTPUT] + count[THOUGHTS] + (reasoning_apart ? count[REASONING] : 0);
}

const char *usage_read(struct json_parser *parser, const struct json *object, struct event *event)
{
    struct found found = {0};

    if (object->kind != JSON_OBJECT)
        return "expected an object of token counts";
    const char *cause = collect(parser, object, spellings, &found);
    bool stand_in = found.estimated && !found.counts[INPUT] && !found.counts[OUTPUT];
    if (cause || stand_in || !(found.given & ~(1U << TOTAL)))
        return cause;

    sb_usage *usage = event_add_usage(event);
    usage->web_searches = found.counts[SEARCHES];
    separate_output(&found, usage);
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && !event->call.service_tier.ptr)
        event->call.service_tier = found.tier;
    return separate_input(&found, usage);
}
