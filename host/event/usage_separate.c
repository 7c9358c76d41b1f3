/* Sorts one object's numbers into token counts that do not overlap.
 *
 * A total shows how the counts were meant. Failing that, the keys or the producer do. Counts
 * that still contradict each other have one repair: a part that is larger than its whole was
 * counted beside it, and is added. */
#include "event/usage_reading.h"

/* The counts as they were sent. */
struct sent {
    int64_t input; /* Without tool prompts. */
    int64_t cached;
    int64_t output; /* With thoughts. */
    int64_t reasoning;
    int64_t surplus; /* What the total has beyond input, tool prompts and output. */
    bool has_total;
};

/* A transform may name the provider that the producer did not know. One that only renames it
 * changes nothing of how the producer counted. */
static bool is_from(const struct usage_reading *reading, const char *provider)
{
    return usage_mentions(reading->provider, provider) ||
           usage_mentions(reading->set_provider, provider);
}

static bool is_anthropic(const struct usage_reading *reading)
{
    if (is_from(reading, "anthropic") || is_from(reading, "bedrock"))
        return true;
    /* Gateways that put the maker before the name speak OpenAI's API. */
    return usage_mentions(reading->model, "claude") &&
           !usage_mentions(reading->model, "anthropic/");
}

static bool keys_put_cache_inside(const struct usage_reading *reading,
                                  const struct usage_numbers *numbers)
{
    if (usage_has(numbers, MEANS_PROMPT) || numbers->signs & SIGN_CACHE_INSIDE)
        return true;
    return numbers->signs & SIGN_CACHE_BY_MAKER && !is_anthropic(reading);
}

static bool is_reasoning_beside(const struct usage_reading *reading,
                                const struct usage_numbers *numbers, const struct sent *sent)
{
    if (sent->surplus == sent->reasoning + sent->cached)
        return true;
    /* Bedrock's total adds the cache, which may be as large as the reasoning by chance. */
    if (sent->surplus == sent->reasoning)
        return sent->surplus != sent->cached || keys_put_cache_inside(reading, numbers);
    if (!usage_has(numbers, MEANS_PROMPT))
        return false;
    if (numbers->signs & SIGN_REASONING_BESIDE)
        return true;
    return !sent->has_total &&
           (is_from(reading, "xai") || is_from(reading, "x-ai") || is_from(reading, "x_ai"));
}

static const char *separate_output(const struct usage_reading *reading,
                                   const struct usage_numbers *numbers, struct sent *sent,
                                   sb_usage *usage)
{
    int64_t thoughts = usage_number(numbers, MEANS_THOUGHTS);

    usage->output_tokens = sent->output + usage_number(numbers, MEANS_CITATIONS);
    usage->reasoning_tokens = thoughts + sent->reasoning;
    if (sent->reasoning == 0)
        return NULL;
    bool is_beside = is_reasoning_beside(reading, numbers, sent);
    if (!is_beside && sent->reasoning <= sent->output - thoughts)
        return NULL;
    usage->output_tokens += sent->reasoning;
    if (sent->surplus >= sent->reasoning)
        sent->surplus -= sent->reasoning;
    return is_beside ? NULL : "reasoning_tokens";
}

static const char *separate_cache(const struct usage_numbers *numbers, sb_usage *usage)
{
    int64_t writes = usage_number(numbers, MEANS_CACHE_WRITE);
    int64_t writes_1h = usage_number(numbers, MEANS_CACHE_WRITE_1H);
    int64_t by_lifetime = usage_number(numbers, MEANS_CACHE_WRITE_5M) + writes_1h;

    usage->cache_read_tokens = usage_number(numbers, MEANS_CACHE_READ);
    usage->cache_write_1h_tokens = writes_1h;
    usage->cache_write_tokens = MAX(writes, by_lifetime);
    return writes > 0 && by_lifetime > writes ? "cache_write_tokens" : NULL;
}

static const char *separate_input(const struct usage_reading *reading,
                                  const struct usage_numbers *numbers, enum cache_rule rule,
                                  const struct sent *sent, sb_usage *usage)
{
    usage->input_tokens = sent->input;
    if (usage_has(numbers, MEANS_UNCACHED)) {
        int64_t uncached = usage_number(numbers, MEANS_UNCACHED);

        usage->input_tokens = MAX(uncached, sent->input - sent->cached);
        return usage->input_tokens == uncached ? NULL : "input_tokens";
    }
    if (sent->cached == 0 || rule == CACHE_RULE_BESIDE ||
        (rule != CACHE_RULE_INSIDE && sent->surplus == sent->cached))
        return NULL;
    if (rule == CACHE_RULE_BY_KEYS && !keys_put_cache_inside(reading, numbers)) {
        bool total_says_inside = sent->has_total && sent->cached <= sent->input;

        return total_says_inside ? "total_tokens" : NULL;
    }
    if (sent->cached > sent->input)
        return "cache_read_tokens";
    usage->input_tokens -= sent->cached;
    return NULL;
}

/* Some producers send the input twice, with the cache and without. */
static bool inputs_agree(const struct usage_numbers *numbers, const struct sent *sent)
{
    int64_t input = usage_number(numbers, MEANS_INPUT);
    int64_t prompt = usage_number(numbers, MEANS_PROMPT);

    return !input || !prompt || input == prompt || input + sent->cached == prompt;
}

/* A total may leave tool prompts out. Mistral's adds audio that is billed by the second. */
static bool total_agrees(const struct usage_numbers *numbers, const struct sent *sent,
                         const sb_usage *usage)
{
    int64_t total = usage_number(numbers, MEANS_TOTAL);

    if (!sent->has_total || usage_has(numbers, MEANS_INPUT_SECONDS))
        return true;
    return total <= usage_all_input(usage) + usage->output_tokens &&
           total >= sent->input + sent->output;
}

const char *usage_separate(const struct usage_reading *reading, const struct usage_numbers *numbers,
                           enum cache_rule rule, sb_usage *usage)
{
    const char *bad_cache = separate_cache(numbers, usage);
    int64_t tool_prompt = usage_number(numbers, MEANS_TOOL_PROMPT);
    int64_t total = usage_number(numbers, MEANS_TOTAL);
    struct sent sent = {
        .input = MAX(usage_number(numbers, MEANS_INPUT), usage_number(numbers, MEANS_PROMPT)),
        .cached = usage->cache_read_tokens + usage->cache_write_tokens,
        .output = usage_number(numbers, MEANS_OUTPUT) + usage_number(numbers, MEANS_THOUGHTS),
        .reasoning = usage_number(numbers, MEANS_REASONING),
        .has_total = total > 0,
    };

    sent.surplus = sent.has_total ? total - sent.input - tool_prompt - sent.output : 0;
    const char *bad_output = separate_output(reading, numbers, &sent, usage);
    const char *bad_input = separate_input(reading, numbers, rule, &sent, usage);
    usage->input_tokens += tool_prompt;
    usage->web_searches = usage_number(numbers, MEANS_SEARCHES);

    if (bad_cache || bad_input)
        return bad_cache ? bad_cache : bad_input;
    if (bad_output)
        return bad_output;
    if (!inputs_agree(numbers, &sent))
        return "input_tokens";
    return total_agrees(numbers, &sent, usage) ? NULL : "total_tokens";
}
