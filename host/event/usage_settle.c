/* Makes one usage out of all that a reading has taken. */
#include "base/name.h"
#include "event/fields.h"
#include "event/usage_reading.h"

#define BIT(meaning) (UINT64_C(1) << (meaning))
#define BITS(first, end) (BIT(end) - BIT(first))

static const uint64_t INPUTS = BIT(MEANS_INPUT) | BIT(MEANS_PROMPT);
static const uint64_t COUNTS = BITS(0, MEANS_COST) & ~BIT(MEANS_TOTAL);
static const uint64_t MODALITIES = BITS(MEANS_TEXT, MEANS_SECONDS);
static const uint64_t OTHER_UNITS = BITS(MEANS_SECONDS, MEANS_COST);

/* What means the same in a framework's usage and in its provider's. */
static const uint64_t SHARED = BITS(MEANS_CACHE_READ, MEANS_OUTPUT) | BIT(MEANS_REASONING) |
                               BIT(MEANS_SEARCHES) | BITS(MEANS_TEXT, MEANS_NUMBERS);

// clang-format off
#define MODALITY(first, word) \
    [(first) + MODAL_INPUT] = NAME("input_" word "_tokens"), \
    [(first) + MODAL_CACHE_READ] = NAME("cache_" word "_read_tokens"), \
    [(first) + MODAL_OUTPUT] = NAME("output_" word "_tokens"), \
    [(first) + MODAL_TOOL] = NAME("input_" word "_tool_tokens")

static const sb_str unit_names[MEANS_COST] = {
    [MEANS_TOOL_PROMPT] = NAME("input_tool_tokens"),
    [MEANS_CITATIONS] = NAME("output_citation_tokens"),
    MODALITY(MEANS_TEXT, "text"),
    MODALITY(MEANS_AUDIO, "audio"),
    MODALITY(MEANS_VIDEO, "video"),
    MODALITY(MEANS_IMAGE, "image"),
    MODALITY(MEANS_DOCUMENT, "image"),
    [MEANS_SECONDS] = NAME("audio_seconds"),
    [MEANS_INPUT_SECONDS] = NAME("input_audio_seconds"),
    [MEANS_CHARACTERS] = NAME("input_characters"),
    [MEANS_PAGES] = NAME("input_document_pages"),
    [MEANS_ANNOTATED_PAGES] = NAME("input_annotated_document_pages"),
    [MEANS_RERANKS] = NAME("rerank_searches"),
    [MEANS_SOCIAL_SEARCHES] = NAME("social_searches"),
    [MEANS_STORAGE_SEARCHES] = NAME("storage_searches"),
    [MEANS_CODE_EXECUTIONS] = NAME("code_executions"),
};
// clang-format on

static int64_t all_tokens(const sb_usage *usage)
{
    return usage_all_input(usage) + usage->output_tokens;
}

static void borrow(struct usage_numbers *numbers, const struct usage_numbers *other,
                   uint64_t wanted)
{
    for (uint64_t left = other->given & wanted; left; left &= left - 1) {
        enum meaning meaning = __builtin_ctzll(left);

        if (usage_number(numbers, meaning) == 0)
            numbers->values[meaning] = other->values[meaning];
        numbers->given |= BIT(meaning);
    }
    numbers->signs |= other->signs & ~(SIGN_CACHE_INSIDE | SIGN_CACHE_BY_MAKER |
                                       SIGN_SHARED_CACHE_KEY | SIGN_REASONING_BESIDE);
}

static int64_t tokens_of_parts(const sb_usage *usage)
{
    int64_t tokens = 0;

    for (size_t i = 0; i < usage->part_count; i++)
        tokens += usage_part_tokens(&usage->parts[i]);
    return tokens;
}

/* The provider's own object says more, unless it is from before the end of a stream. */
static bool is_raw_better(const struct usage_reading *reading)
{
    const sb_usage *usage = &reading->store->usage;
    sb_usage own;
    sb_usage raw;

    if (!(reading->raw.given & INPUTS))
        return false;
    usage_separate(reading, &reading->own, reading->cache_rule, &own);
    usage_separate(reading, &reading->raw, CACHE_RULE_BY_KEYS, &raw);
    return all_tokens(&raw) + tokens_of_parts(usage) >= all_tokens(&own) &&
           (usage->parts || raw.output_tokens >= own.output_tokens);
}

G_GNUC_NO_INLINE static struct usage_numbers *choose_numbers(struct usage_reading *reading)
{
    bool is_billed = reading->own.signs & SIGN_BILLED && reading->raw.given;

    reading->is_from_raw = is_billed || is_raw_better(reading);
    if (!reading->is_from_raw) {
        borrow(&reading->own, &reading->raw, SHARED);
        return &reading->own;
    }
    bool has_thoughts = usage_has(&reading->raw, MEANS_THOUGHTS);
    uint64_t wanted = BIT(MEANS_SEARCHES) | BITS(MEANS_TEXT, MEANS_NUMBERS);
    if (!is_billed && !has_thoughts)
        wanted |= BIT(MEANS_REASONING);
    borrow(&reading->raw, &reading->own, wanted);
    return &reading->raw;
}

static void add_tokens(struct usage_store *store, enum meaning unit, int64_t tokens)
{
    int64_t millionths;

    if (__builtin_mul_overflow(tokens, SB_UNIT_ONE, &millionths))
        millionths = INT64_MAX;
    if (tokens > 0)
        usage_add_unit(store, unit_names[unit], millionths);
}

/* Of every modality but text, which is what is left. */
static int64_t sum_media(const struct usage_numbers *numbers, int kind)
{
    int64_t sum = 0;

    for (int first = MEANS_AUDIO; first < MEANS_SECONDS; first += MODAL_KINDS)
        sum += usage_number(numbers, first + kind);
    return sum;
}

/* The repair of usage_separate.c. A whole that was not sent at all is no contradiction. */
static void hold_media(struct usage_store *store, int64_t *count, int64_t whole, int64_t media,
                       const char *name)
{
    if (media <= whole)
        return;
    *count += media;
    if (whole > 0)
        usage_doubt(store, COST_CONTRADICTION, sb_str_of(name));
}

static void add_modalities(struct usage_store *store, const struct usage_numbers *numbers)
{
    sb_usage *usage = &store->usage;

    if (sum_media(numbers, MODAL_CACHE_READ) > usage->cache_read_tokens)
        usage_doubt(store, COST_CONTRADICTION, sb_str_of("cache_read_tokens"));
    hold_media(store, &usage->input_tokens, usage_all_input(usage), sum_media(numbers, MODAL_INPUT),
               "input_tokens");
    hold_media(store, &usage->output_tokens, usage->output_tokens, sum_media(numbers, MODAL_OUTPUT),
               "output_tokens");
    for (uint64_t left = numbers->given & MODALITIES; left; left &= left - 1) {
        enum meaning meaning = __builtin_ctzll(left);

        add_tokens(store, meaning, numbers->values[meaning]);
        if ((meaning - MEANS_TEXT) % MODAL_KINDS == MODAL_TOOL)
            add_tokens(store, meaning - MODAL_TOOL + MODAL_INPUT, numbers->values[meaning]);
    }
}

/* A count of 0 makes no unit, but it shows that the dearer rate did not apply. OpenAI counts no
 * audio for every model, so that is kept only where the name promises some. */
static void keep_zeros(const struct usage_reading *reading, const struct usage_numbers *numbers)
{
    uint64_t wanted = BIT(MEANS_ANNOTATED_PAGES);

    if (usage_mentions(reading->model, "audio"))
        wanted |= BIT(MEANS_AUDIO + MODAL_INPUT) | BIT(MEANS_AUDIO + MODAL_OUTPUT);
    for (uint64_t left = numbers->given & wanted; left; left &= left - 1) {
        enum meaning meaning = __builtin_ctzll(left);

        if (numbers->values[meaning] == 0)
            usage_set_condition(reading->store, unit_names[meaning], sb_str_of(USAGE_NONE));
    }
}

G_GNUC_NO_INLINE static void add_units(const struct usage_reading *reading,
                                       const struct usage_numbers *numbers)
{
    struct usage_store *store = reading->store;

    keep_zeros(reading, numbers);
    add_modalities(store, numbers);
    add_tokens(store, MEANS_TOOL_PROMPT, usage_number(numbers, MEANS_TOOL_PROMPT));
    add_tokens(store, MEANS_CITATIONS, usage_number(numbers, MEANS_CITATIONS));
    for (uint64_t left = numbers->given & OTHER_UNITS; left; left &= left - 1) {
        enum meaning meaning = __builtin_ctzll(left);

        usage_add_unit(store, unit_names[meaning], numbers->values[meaning]);
    }
}

static void add_compaction(struct usage_store *store, struct usage_numbers *numbers)
{
    sb_usage_part part = {
        .model = sb_str_of(""),
        .input_tokens = usage_number(numbers, MEANS_COMPACTION_INPUT),
        .output_tokens = usage_number(numbers, MEANS_COMPACTION_OUTPUT),
    };

    if (store->usage.cache_read_tokens + store->usage.cache_write_tokens > 0)
        usage_doubt(store, COST_MISSING_COUNT, sb_str_of("compaction.cache_read_tokens"));
    usage_add_part(store, &part);
    numbers->has_iterations = true;
}

static void add_iterations(struct usage_store *store, const struct usage_numbers *numbers)
{
    sb_usage *usage = &store->usage;

    if (numbers->repeated_tokens > all_tokens(usage))
        usage_doubt(store, COST_CONTRADICTION, sb_str_of("iterations"));
    for (size_t i = 0; i < usage->part_count; i++)
        usage_add_share(usage, &usage->parts[i], 1);
}

static void limit_counts(struct usage_store *store)
{
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++) {
        if (usage_count(&store->usage, i) > USAGE_MAX_COUNT) {
            *usage_slot(&store->usage, i) = USAGE_MAX_COUNT;
            usage_doubt(store, COST_USAGE_TOO_LARGE, sb_str_of(usage_fields[i].name));
        }
    }
}

/* With the caller's own key, a gateway bills a fee and the provider bills the rest. */
static void settle_cost(struct usage_reading *reading, const struct usage_numbers *numbers)
{
    int64_t upstream = usage_number(numbers, MEANS_UPSTREAM_COST);
    int64_t picousd = usage_number(numbers, MEANS_COST);

    if (numbers->signs & SIGN_FOREIGN_MONEY)
        return;
    if (numbers->signs & SIGN_OWN_KEY &&
        (upstream == 0 || __builtin_add_overflow(picousd, upstream, &picousd)))
        return;
    reading->picousd = picousd;
    reading->cost_is_estimate = picousd > 0 && numbers->signs & SIGN_ESTIMATE;
}

static void follow_signs(struct usage_reading *reading, const struct usage_numbers *numbers)
{
    if (numbers->signs & SIGN_UNSURE)
        usage_doubt(reading->store, COST_MARKED_UNSURE, (sb_str){0});
    if (numbers->signs & SIGN_FLEX)
        reading->tier = sb_str_of("flex");
    if (numbers->signs & SIGN_PRIORITY)
        reading->tier = sb_str_of("priority");
}

/* The total of a model that gives no text is its input. */
static void take_lone_total(const struct usage_reading *reading, struct usage_numbers *numbers)
{
    if (usage_mentions(reading->model, "embed") || usage_mentions(reading->model, "rerank") ||
        usage_mentions(reading->model, "voyage")) {
        numbers->values[MEANS_INPUT] = numbers->values[MEANS_TOTAL];
        numbers->given |= BIT(MEANS_INPUT);
    }
}

/* Its counts have the keys of ours. Its other keys tell it, even without its `details`. */
static bool is_pydantic_ai(const struct usage_numbers *numbers)
{
    const uint64_t audio = BIT(MEANS_AUDIO + MODAL_INPUT) | BIT(MEANS_AUDIO + MODAL_CACHE_READ) |
                           BIT(MEANS_AUDIO + MODAL_OUTPUT);

    return numbers->signs & SIGN_SHARED_CACHE_KEY &&
           (numbers->signs & SIGN_NOT_OURS || (numbers->given & audio) == audio);
}

/* Of two output counts, the larger stands unless the total was made from the other. */
static void choose_output(struct usage_store *store, struct usage_numbers *numbers)
{
    int64_t input = MAX(usage_number(numbers, MEANS_INPUT), usage_number(numbers, MEANS_PROMPT));

    if (usage_number(numbers, MEANS_TOTAL) == input + numbers->lesser_output)
        numbers->values[MEANS_OUTPUT] = numbers->lesser_output;
    else
        usage_doubt(store, COST_CONTRADICTION, sb_str_of("output_tokens"));
}

bool usage_settle(struct usage_reading *reading)
{
    struct usage_store *store = reading->store;
    sb_usage *usage = &store->usage;

    if (reading->own.lesser_output)
        choose_output(store, &reading->own);
    if (reading->raw.lesser_output)
        choose_output(store, &reading->raw);
    struct usage_numbers *numbers = reading->raw.given ? choose_numbers(reading) : &reading->own;
    enum cache_rule rule = reading->is_from_raw ? CACHE_RULE_BY_KEYS : reading->cache_rule;

    if ((numbers->given & BITS(0, MEANS_TEXT)) == BIT(MEANS_TOTAL))
        take_lone_total(reading, numbers);
    if (is_pydantic_ai(numbers))
        numbers->signs |= SIGN_CACHE_INSIDE | SIGN_ESTIMATE;
    const char *contradicted = usage_separate(reading, numbers, rule, usage);
    store->input_held_cache = usage->input_tokens < usage_number(numbers, MEANS_INPUT) ||
                              usage->input_tokens < usage_number(numbers, MEANS_PROMPT);
    if (contradicted)
        usage_doubt(store, COST_CONTRADICTION, sb_str_of(contradicted));
    /* No model answers without input: this is the last chunk of a stream, say. */
    if ((numbers->given & COUNTS) == BIT(MEANS_OUTPUT) && usage->output_tokens > 0 &&
        !usage->units && reading->model.ptr)
        usage_doubt(store, COST_MISSING_COUNT, sb_str_of("input_tokens"));
    if (numbers->given & (MODALITIES | OTHER_UNITS | BIT(MEANS_TOOL_PROMPT) | BIT(MEANS_CITATIONS)))
        add_units(reading, numbers);
    if (numbers->given & BITS(MEANS_COMPACTION_INPUT, MEANS_TEXT))
        add_compaction(store, numbers);
    if (numbers->has_iterations)
        add_iterations(store, numbers);
    if (all_tokens(usage) > USAGE_MAX_COUNT)
        limit_counts(store);
    if (numbers->given & BITS(MEANS_COST, MEANS_NUMBERS))
        settle_cost(reading, numbers);
    if (numbers->signs)
        follow_signs(reading, numbers);
    if (numbers->signs & SIGN_STAND_IN && all_tokens(usage) == 0)
        return false;
    return numbers->given & COUNTS || usage->unit_count > 0 || usage->part_count > 0;
}
