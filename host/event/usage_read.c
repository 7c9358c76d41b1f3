#include "event/usage_read.h"

#include "base/name.h"
#include "common/decimal.h"
#include "event/usage_own.h"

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
    MEDIA, /* Audio or image tokens, which have rates of their own but no count in a usage. */
    MEANINGS,

    NESTED,    /* An object of more counts. */
    LIST,      /* Objects that each hold a count and say what it counts. */
    TIER,      /* Anthropic and Gemini name the service tier here. */
    UNSURE,    /* Our own mark on counts that may be incomplete. */
    ESTIMATED, /* lauren-ai's mark on the zeros that stand in for missing usage. */
};

struct spelling {
    sb_str name;
    enum meaning meaning;
    const struct spelling *nested;
};

// clang-format off
static const struct spelling input_details[] = {
    {NAME("cached_tokens"), INPUT_DETAIL_READ},
    {NAME("cache_read"), INPUT_DETAIL_READ},
    {NAME("cacheReadTokens"), INPUT_DETAIL_READ},
    {NAME("cache_write_tokens"), INPUT_DETAIL_WRITE},
    {NAME("cache_creation"), INPUT_DETAIL_WRITE},
    {NAME("cacheWriteTokens"), INPUT_DETAIL_WRITE},
    {NAME("audio_tokens"), MEDIA},
    {NAME("audio"), MEDIA},
    {{0}},
};
static const struct spelling output_details[] = {
    {NAME("reasoning_tokens"), REASONING},
    {NAME("reasoning"), REASONING},
    {NAME("reasoningTokens"), REASONING},
    {NAME("audio_tokens"), MEDIA},
    {NAME("audio"), MEDIA},
    {NAME("image_tokens"), MEDIA},
    {{0}},
};
static const struct spelling cache_creation[] = {
    {NAME("ephemeral_5m_input_tokens"), CACHE_WRITE_5M},
    {NAME("ephemeral_1h_input_tokens"), CACHE_WRITE_1H},
    {{0}},
};
static const struct spelling server_tools[] = {{NAME("web_search_requests"), SEARCHES}, {{0}}};
static const struct spelling metadata[] = {{NAME("estimated"), ESTIMATED}, {{0}}};

/* For a LIST: the values of `modality` or `ttl` whose counts matter. */
static const struct spelling input_kinds[] = {{NAME("AUDIO"), MEDIA}, {{0}}};
static const struct spelling output_kinds[] = {{NAME("AUDIO"), MEDIA}, {NAME("IMAGE"), MEDIA}, {{0}}};
static const struct spelling lifetimes[] = {{NAME("1h"), CACHE_WRITE_1H}, {{0}}};

static const struct spelling spellings[] = {
    /* Ours. */
    {NAME("input_tokens"), INPUT},
    {NAME("output_tokens"), OUTPUT},
    {NAME("cache_read_tokens"), CACHE_READ},
    {NAME("cache_write_tokens"), CACHE_WRITE},
    {NAME("reasoning_tokens"), REASONING},
    {NAME("cache_write_1h_tokens"), CACHE_WRITE_1H},
    {NAME("web_searches"), SEARCHES},
    {NAME("unsure"), UNSURE},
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
    {NAME("responseTokenCount"), OUTPUT},
    {NAME("response_token_count"), OUTPUT},
    {NAME("promptTokensDetails"), LIST, input_kinds},
    {NAME("prompt_tokens_details"), LIST, input_kinds},
    {NAME("candidatesTokensDetails"), LIST, output_kinds},
    {NAME("candidates_tokens_details"), LIST, output_kinds},
    {NAME("responseTokensDetails"), LIST, output_kinds},
    {NAME("response_tokens_details"), LIST, output_kinds},
    {NAME("serviceTier"), TIER},
    {NAME("trafficType"), TIER},
    {NAME("traffic_type"), TIER},
    /* Bedrock. */
    {NAME("inputTokens"), INPUT},
    {NAME("outputTokens"), OUTPUT},
    {NAME("cacheReadInputTokens"), CACHE_READ},
    {NAME("cacheWriteInputTokens"), CACHE_WRITE},
    {NAME("cacheDetails"), LIST, lifetimes},
    /* LangChain, and Vercel's AI SDK. */
    {NAME("input_token_details"), NESTED, input_details},
    {NAME("output_token_details"), NESTED, output_details},
    {NAME("inputTokenDetails"), NESTED, input_details},
    {NAME("outputTokenDetails"), NESTED, output_details},
    /* lauren-ai. */
    {NAME("audio_input_tokens"), MEDIA},
    {NAME("audio_output_tokens"), MEDIA},
    {NAME("provider_metadata"), NESTED, metadata},
    {{0}},
};
// clang-format on

struct found {
    int64_t counts[MEANINGS];
    uint32_t given; /* A bit for each meaning. */
    sb_str tier;
    bool estimated;
    bool is_unsure;
};

const char *usage_read_count(sb_str text, int64_t *count)
{
    if (decimal_to_int(text, count) && *count >= 0 && *count <= USAGE_MAX_COUNT)
        return NULL;
    return "expected a whole number from 0 to 10^15";
}

/* One name may be a LIST for one API and NESTED for another. NULL if there is no such row. */
static const struct spelling *find_row(const struct spelling *row, sb_str name, bool is_list)
{
    for (; row->name.ptr; row++) {
        if (name_equal(row->name, name) && (row->meaning != NESTED || !is_list))
            return row;
    }
    return NULL;
}

static const char *take_count(sb_str text, enum meaning meaning, struct found *found)
{
    const char *cause = usage_read_count(text, &found->counts[meaning]);

    found->given |= 1U << meaning;
    found->is_unsure |= found->counts[MEDIA] > 0;
    return cause;
}

static const struct json *member_among(struct json_parser *parser, const struct json *object,
                                       const char *const *names)
{
    const struct json *value = NULL;

    while (!value && *names)
        value = json_member(parser, object, *names++);
    return value && value->kind != JSON_NULL ? value : NULL;
}

static const char *collect_list(struct json_parser *parser, const struct json *list,
                                const struct spelling *kinds, struct found *found)
{
    static const char *const kind_names[] = {"modality", "ttl", NULL};
    static const char *const count_names[] = {"tokenCount", "token_count", "inputTokens", NULL};

    JSON_FOR_EACH_ITEM (item, list) {
        const struct json *kind = member_among(parser, item, kind_names);
        const struct json *count = member_among(parser, item, count_names);
        const struct spelling *row = kind ? find_row(kinds, json_text(parser, kind), false) : NULL;
        const char *cause =
            row && count ? take_count(json_text(parser, count), row->meaning, found) : NULL;

        if (cause)
            return cause;
    }
    return NULL;
}

/* Vertex AI says ON_DEMAND_FLEX where the others say flex. */
static sb_str tier_of(sb_str text)
{
    const sb_str prefix = NAME("ON_DEMAND_");

    if (text.len > prefix.len && memcmp(text.ptr, prefix.ptr, prefix.len) == 0)
        return (sb_str){text.ptr + prefix.len, text.len - prefix.len};
    return text;
}

static const char *collect(struct json_parser *parser, const struct json *object,
                           const struct spelling *table, struct found *found)
{
    JSON_FOR_EACH_MEMBER (key, object) {
        const struct json *value = key + 1;
        bool is_list = value->kind == JSON_ARRAY;
        const struct spelling *row = find_row(table, json_text(parser, key), is_list);
        const char *cause = NULL;

        if (!row || value->kind == JSON_NULL)
            continue;
        if (row->meaning < MEANINGS)
            cause = take_count(json_text(parser, value), row->meaning, found);
        else if (row->meaning == NESTED && value->kind == JSON_OBJECT)
            cause = collect(parser, value, row->nested, found);
        else if (row->meaning == LIST && is_list)
            cause = collect_list(parser, value, row->nested, found);
        else if (row->meaning == UNSURE)
            found->is_unsure |= json_is_true(value);
        else if (row->meaning == TIER && json_is_string(value))
            found->tier = tier_of(json_text(parser, value));
        else if (row->meaning == ESTIMATED)
            found->estimated = json_is_true(value);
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

static int64_t sum_of(const sb_usage *usage)
{
    return usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens +
           usage->output_tokens;
}

const char *usage_read(struct json_parser *parser, const struct json *object, struct event *event)
{
    struct found found = {0};

    if (object->kind != JSON_OBJECT)
        return "expected an object of token counts";
    const char *cause = collect(parser, object, spellings, &found);
    bool stand_in = found.estimated && !found.counts[INPUT] && !found.counts[OUTPUT];
    if (cause || stand_in || !(found.given & ~(1U << TOTAL | 1U << MEDIA)))
        return cause;

    sb_usage *usage = event_add_usage(event);
    usage->web_searches = found.counts[SEARCHES];
    separate_output(&found, usage);
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && !event->call.service_tier.ptr)
        event->call.service_tier = found.tier;
    cause = separate_input(&found, usage);
    if (found.is_unsure || found.counts[TOTAL] > sum_of(usage))
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
    return cause ? cause : usage_read_own(parser, object, &event->store);
}
