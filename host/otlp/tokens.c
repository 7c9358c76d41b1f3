/* Sorts a model call's tokens into counts that do not overlap. */
#include "event/usage.h"
#include "otlp/request.h"

/* 0 for a count that is missing. One that is unreadable also lowers the grade. */
static int64_t read_count(struct step *step, const struct item *item, enum fact fact)
{
    int64_t count;

    if (!item_has(item, fact))
        return 0;
    if (item_number(item, fact, 0, &count) && count <= USAGE_MAX_COUNT)
        return count;
    step->model.grade = USAGE_UNSURE;
    return 0;
}

static bool is_anthropic(const struct item *item)
{
    sb_str provider = item_text(item, FACT_PROVIDER);

    /* Without its first letter, which may be a capital. */
    return provider.ptr && memmem(provider.ptr, provider.len, "nthropic", strlen("nthropic"));
}

static bool is_cache_apart(const struct step *step, const struct item *item,
                           enum cache_convention configured)
{
    if (configured != CACHE_BY_DIALECT)
        return configured == CACHE_SEPARATE;
    return step->quirks & QUIRK_CACHE_APART ||
           (step->quirks & QUIRK_ANTHROPIC_APART && is_anthropic(item));
}

static void read_input(struct step *step, const struct item *item, enum cache_convention configured)
{
    sb_usage *usage = &step->model.usage;
    bool has_uncached = item_has(item, FACT_UNCACHED);

    usage->input_tokens = read_count(step, item, has_uncached ? FACT_UNCACHED : FACT_INPUT);
    usage->cache_read_tokens = read_count(step, item, FACT_CACHE_READ);
    usage->cache_write_tokens = read_count(step, item, FACT_CACHE_WRITE);
    usage->cache_write_1h_tokens = read_count(step, item, FACT_CACHE_WRITE_1H);
    usage->cache_write_1h_tokens = MIN(usage->cache_write_1h_tokens, usage->cache_write_tokens);

    int64_t cached = usage->cache_read_tokens + usage->cache_write_tokens;
    if (has_uncached || cached == 0 || is_cache_apart(step, item, configured))
        return;
    if (cached <= usage->input_tokens)
        usage->input_tokens -= cached;
    else /* The input cannot hold them, whatever the dialect says. */
        step->model.grade = USAGE_UNSURE;
}

static void read_output(struct step *step, const struct item *item)
{
    sb_usage *usage = &step->model.usage;
    int64_t output = read_count(step, item, FACT_OUTPUT);
    int64_t reasoning = read_count(step, item, FACT_REASONING);
    int64_t thoughts = read_count(step, item, FACT_THOUGHTS);

    if (reasoning > output) { /* Then the output cannot hold it. */
        output += reasoning;
        step->model.grade = USAGE_UNSURE;
    }
    usage->output_tokens = MIN(output + thoughts, USAGE_MAX_COUNT);
    usage->reasoning_tokens = MIN(reasoning + thoughts, USAGE_MAX_COUNT);
    usage->web_searches = read_count(step, item, FACT_SEARCHES);
}

static bool tells_all(const struct item *item, unsigned quirks)
{
    if (quirks & (QUIRK_EMBEDDING | QUIRK_OMITS_ZEROS))
        return true;
    return item_has(item, FACT_INPUT) && item_has(item, FACT_OUTPUT) &&
           (item_has(item, FACT_CACHE_READ) || item_has(item, FACT_CACHE_WRITE));
}

void step_read_usage(struct step *step, struct item *item, const struct request *request)
{
    const sb_usage *usage = &step->model.usage;

    item_unpack_usage(item);
    step->model.usage.size = sizeof(sb_usage);
    step->model.grade = tells_all(item, step->quirks) ? USAGE_SURE : USAGE_UNSURE;
    read_input(step, item, request->cache_convention);
    read_output(step, item);
    /* No real call is free of tokens: zeros stand in for counts that never came. */
    if (!usage->input_tokens && !usage->cache_read_tokens && !usage->cache_write_tokens &&
        !usage->output_tokens)
        step->model.grade = USAGE_MISSING;
}
