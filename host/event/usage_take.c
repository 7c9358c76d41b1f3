/* Takes a producer's values one at a time. */
#include "base/name.h"
#include "event/usage_reading.h"

#include <signalbus/cut.h>

enum {
    TICK_SCALE = DECIMAL_PICO - 10
};

void usage_reading_start(struct usage_reading *reading, struct usage_store *store, sb_str provider,
                         sb_str model)
{
    memset(reading, 0, offsetof(struct usage_reading, own));
    reading->store = store;
    reading->provider = provider;
    reading->model = model;
    usage_numbers_start(&reading->own);
    usage_numbers_start(&reading->raw);
    usage_start(store);
}

static size_t spelt_length(const struct usage_path *path)
{
    return path->name.len + (path->outer ? 1 + spelt_length(path->outer) : 0);
}

/* Joins the keys with dots. The outermost go first if there is no room for all. */
static sb_str spell_path(char out[USAGE_MAX_NAME], const struct usage_path *path)
{
    char *end = out + USAGE_MAX_NAME;
    sb_str name = sb_str_cut(path->name, USAGE_MAX_NAME);
    char *start = memcpy(end - name.len, name.ptr, name.len);

    for (path = path->outer; path && path->name.len < (size_t)(start - out); path = path->outer) {
        *--start = '.';
        start = memcpy(start - path->name.len, path->name.ptr, path->name.len);
    }
    return (sb_str){start, (size_t)(end - start)};
}

void usage_doubt_key(struct usage_reading *reading, enum cost_reason reason,
                     const struct usage_path *path)
{
    char room[USAGE_MAX_NAME];

    usage_doubt(reading->store, reason, spell_path(room, path));
}

G_GNUC_NO_INLINE static void keep_as_unit(struct usage_reading *reading,
                                          const struct usage_path *path, struct decimal number)
{
    char room[USAGE_MAX_NAME];
    sb_str name = {0};
    int64_t millionths;

    if (number.digits == 0)
        return;
    /* Without its outer keys it could pass for another unit. */
    if (!path->outer || spelt_length(path) <= USAGE_MAX_NAME)
        name = usage_keep_text(reading->store, spell_path(room, path));
    if (name.ptr && decimal_scale(number, USAGE_UNIT_SCALE, &millionths) && millionths > 0)
        usage_add_unit(reading->store, name, millionths);
    else
        usage_doubt_key(reading, COST_UNKNOWN_COUNT, path);
}

/* A bad token count refuses a native event. Anything else that is bad only brings a doubt. */
static void take_unreadable(struct usage_reading *reading, const struct usage_key *row,
                            const struct usage_path *path)
{
    if (row->meaning <= MEANS_TOTAL)
        reading->cause = USAGE_BAD_COUNT;
    usage_doubt_key(reading, COST_UNREADABLE_COUNT, path);
}

/* In the unit that the row's meaning is held in. Negative if the number is bad. */
static int64_t scale_for(const struct usage_key *row, struct decimal number)
{
    int64_t value;
    int64_t millionths;

    if (row->meaning >= MEANS_COST)
        return decimal_scale(number, row->signs & SIGN_TICKS ? TICK_SCALE : DECIMAL_PICO, &value)
                   ? value
                   : -1;
    bool fits = decimal_scale(number, USAGE_UNIT_SCALE, &millionths);
    if (row->meaning >= MEANS_SECONDS)
        return fits ? millionths : -1;
    if (!decimal_scale(number, 0, &value) || value > USAGE_MAX_COUNT)
        return -1;
    return fits && millionths % SB_UNIT_ONE != 0 ? -1 : value;
}

static inline void set_value(struct usage_numbers *numbers, const struct usage_key *row,
                             int64_t value)
{
    uint64_t bit = UINT64_C(1) << row->meaning;

    numbers->values[row->meaning] = value;
    numbers->given |= bit;
    numbers->firm |= row->signs & SIGN_ECHO ? 0 : bit;
    numbers->signs |= row->signs;
}

/* Of two keys with one meaning the larger counts, since producers send 0 for what they lack. */
static void take_again(struct usage_reading *reading, struct usage_numbers *numbers,
                       const struct usage_key *row, const struct usage_path *path, int64_t value)
{
    int64_t earlier = numbers->values[row->meaning];
    bool both_firm = numbers->firm >> row->meaning & 1 && !(row->signs & SIGN_ECHO);
    bool disagree = both_firm && earlier && value && earlier != value;

    if (disagree && row->meaning == MEANS_OUTPUT && !numbers->lesser_output)
        numbers->lesser_output = MIN(earlier, value); /* A total may yet decide. */
    else if (disagree && row->meaning < MEANS_COST)
        usage_doubt_key(reading, COST_CONTRADICTION, path);
    set_value(numbers, row, MAX(earlier, value));
}

static void take_other_number(struct usage_reading *reading, const struct usage_key *row,
                              const struct usage_path *path, struct decimal number)
{
    bool is_many = number.digits > 1 || (number.digits == 1 && number.exponent != 0);

    if (row->meaning != MEANS_NOTHING && row->meaning != MEANS_REQUESTS)
        keep_as_unit(reading, path, number);
    /* The sum of several calls does not tell the rates and fees of each. A run has no model. */
    else if (row->meaning == MEANS_REQUESTS && is_many && reading->model.ptr)
        usage_doubt_key(reading, COST_UNKNOWN_COUNT, path);
}

G_GNUC_NO_INLINE static void take_any_number(struct usage_reading *reading,
                                             struct usage_numbers *numbers,
                                             const struct usage_key *row,
                                             const struct usage_path *path, struct decimal number)
{
    if (!row) {
        keep_as_unit(reading, path, number);
        return;
    }
    numbers->signs |= row->meaning == MEANS_SIGN ? 0 : row->signs;
    if (row->meaning >= MEANS_NUMBERS) {
        take_other_number(reading, row, path, number);
        return;
    }
    int64_t value = scale_for(row, number);
    if (value < 0)
        take_unreadable(reading, row, path);
    else if (usage_has(numbers, row->meaning))
        take_again(reading, numbers, row, path, value);
    else
        set_value(numbers, row, value);
}

void usage_take_number(struct usage_reading *reading, struct usage_numbers *numbers,
                       const struct usage_key *row, const struct usage_path *path,
                       struct decimal number)
{
    bool is_plain =
        number.exponent == 0 && !number.negative && number.digits <= (uint64_t)USAGE_MAX_COUNT;

    if (is_plain && row && row->meaning < MEANS_SECONDS && !usage_has(numbers, row->meaning))
        set_value(numbers, row, (int64_t)number.digits);
    else
        take_any_number(reading, numbers, row, path, number);
}

bool usage_mentions(sb_str name, const char *word)
{
    size_t len = strlen(word);

    for (size_t i = 0; i + len <= name.len; i++) {
        if ((name.ptr[i] | 0x20) == word[0] && g_ascii_strncasecmp(name.ptr + i, word, len) == 0)
            return true;
    }
    return false;
}

/* Whether the value of a tier or a condition says that nothing is special. */
static bool is_ordinary(sb_str value)
{
    static const sb_str words[] = {NAME("standard"), NAME("global"),  NAME("not_available"),
                                   NAME("normal"),   NAME("default"), NAME("ON_DEMAND")};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (name_equal(words[i], value))
            return true;
    }
    return false;
}

/* Vertex AI says ON_DEMAND_FLEX where the others say flex. */
static void take_tier(struct usage_reading *reading, sb_str tier)
{
    const sb_str prefix = NAME("ON_DEMAND_");

    if (usage_mentions(tier, "unspecified") || (reading->tier.ptr && is_ordinary(tier)))
        return;
    if (tier.len > prefix.len && memcmp(tier.ptr, prefix.ptr, prefix.len) == 0)
        tier = (sb_str){tier.ptr + prefix.len, tier.len - prefix.len};
    reading->tier = tier;
}

/* A doubt that was written by a host reads back the same. */
static void take_doubt(struct usage_reading *reading, sb_str note)
{
    enum cost_reason reason = cost_note_reason(note);

    if (reason == COST_NO_REASON_KEPT)
        usage_doubt(reading->store, COST_MARKED_UNSURE, note);
    else
        usage_doubt(reading->store, reason, cost_note_subject(note));
}

static void take_word(struct usage_reading *reading, struct usage_numbers *numbers,
                      const struct usage_key *row, const struct usage_path *path, sb_str text)
{
    if (row->meaning != MEANS_SIGN)
        numbers->signs |= row->signs;
    if (row->meaning < MEANS_NUMBERS)
        take_unreadable(reading, row, path);
    else if (row->meaning == MEANS_TIER)
        take_tier(reading, text);
    else if (row->meaning == MEANS_CONDITION && !is_ordinary(text))
        usage_set_condition(reading->store, row->name, text);
    else if (row->meaning == MEANS_DOUBT)
        take_doubt(reading, text);
    else if (row->meaning == MEANS_SIGN && usage_mentions(text, "true"))
        numbers->signs |= row->signs;
    else if (row->meaning == MEANS_CURRENCY && !usage_mentions(text, "usd"))
        numbers->signs |= SIGN_FOREIGN_MONEY;
}

void usage_take_text(struct usage_reading *reading, struct usage_numbers *numbers,
                     const struct usage_key *row, const struct usage_path *path, sb_str text)
{
    struct decimal number;

    if (decimal_parse(text, &number))
        usage_take_number(reading, numbers, row, path, number);
    else if (row)
        take_word(reading, numbers, row, path, text);
}
