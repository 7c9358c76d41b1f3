#include "otlp/item.h"

#include "base/hash.h"
#include "base/name.h"
#include "common/decimal.h"
#include "otlp/text.h"

#include <math.h>

enum {
    SLOT_BITS = 11,
    SHORTEST_KEY = sizeof(uint32_t),
    RANK_UNKNOWN = UINT8_MAX,      /* The attribute only goes into the digest. */
    RANK_USAGE = RANK_UNKNOWN + 1, /* Plus the length of the key's prefix. */
    RANK_LABEL = 1 << 15,          /* Added to any of those. */
    PREFIX_HEAD = 8,               /* No prefix is shorter. */
};

_Static_assert(FACT_COUNT <= 64, "item.given has a bit for each fact");

static const struct spelling *by_rank[RANK_UNKNOWN];
static uint8_t rank_slots[1 << SLOT_BITS];
static unsigned first_log_rank;

/* Keys share their beginnings, so this looks at the length, the middle and the end. */
static inline size_t slot_of(sb_str key)
{
    uint32_t last;

    memcpy(&last, key.ptr + key.len - sizeof last, sizeof last);
    last += (uint32_t)key.len * 131 + (uint8_t)key.ptr[key.len / 2];
    return last * 2654435761U >> (32 - SLOT_BITS);
}

static unsigned index_table(const struct spelling *row, unsigned rank)
{
    for (; row->key.ptr; row++, rank++) {
        g_assert(rank < RANK_UNKNOWN && row->key.len >= SHORTEST_KEY);
        size_t slot = slot_of(row->key);

        while (rank_slots[slot])
            slot = (slot + 1) % G_N_ELEMENTS(rank_slots);
        rank_slots[slot] = (uint8_t)rank;
        by_rank[rank] = row;
    }
    return rank;
}

__attribute__((constructor)) static void index_spellings(void)
{
    first_log_rank = index_table(span_spellings, 1);
    index_table(log_spellings, first_log_rank);
}

static inline unsigned find_rank(sb_str key)
{
    if (key.len < SHORTEST_KEY)
        return 0;
    size_t slot = slot_of(key);

    while (rank_slots[slot] && !name_equal(by_rank[rank_slots[slot]]->key, key))
        slot = (slot + 1) % G_N_ELEMENTS(rank_slots);
    return rank_slots[slot];
}

void item_init(struct item *item, bool is_log, sb_str scope, const struct options *options)
{
    memset(item, 0, offsetof(struct item, ranks));
    item->is_log = is_log;
    item->scope = scope;
    item->options = options;
}

static inline unsigned find_usage_rank(sb_str key)
{
    if (key.len <= PREFIX_HEAD)
        return 0;
#pragma GCC unroll 8
    for (const sb_str *prefix = usage_prefixes; prefix->ptr; prefix++) {
        if (memcmp(key.ptr, prefix->ptr, PREFIX_HEAD) == 0 && key.len > prefix->len &&
            name_equal((sb_str){key.ptr, prefix->len}, *prefix))
            return RANK_USAGE + (unsigned)prefix->len;
    }
    return 0;
}

/* The coding CLIs give their counts no prefix. */
static bool is_bare_usage(sb_str key)
{
    if (sb_str_equal(key, sb_str_of("speed")))
        return true;
    return (text_ends_with(key, "_tokens") || text_ends_with(key, "_token_count")) &&
           !memchr(key.ptr, '.', key.len) && !text_starts_with(key, "max_");
}

/* LiteLLM repeats each reply under llm.PROVIDER, beside the span that we read. */
static inline bool seems_a_count(sb_str key)
{
    if (!text_ends_with(key, "okens") && !text_ends_with(key, ".usage") &&
        !text_ends_with(key, "_usage") && !text_ends_with(key, "Usage"))
        return false;
    return !memmem(key.ptr, key.len, "max", strlen("max")) && !text_starts_with(key, "llm.");
}

/* The conventions were late to name cache counts, so producers put them under their own prefix. */
static unsigned find_cache_rank(sb_str key)
{
    const char *usage = memmem(key.ptr, key.len, ".usage.cache", strlen(".usage.cache"));

    if (!usage || key.len > TEXT_MAX_NAME)
        return 0;
    return RANK_USAGE + (unsigned)(usage - key.ptr + strlen(".usage."));
}

static inline bool names_a_kind(sb_str key)
{
    if (!text_ends_with(key, "ype") && !text_ends_with(key, "kind"))
        return false;
    for (const sb_str *end = kind_key_ends; end->ptr; end++) {
        if (key.len >= end->len &&
            name_equal((sb_str){key.ptr + key.len - end->len, end->len}, *end))
            return true;
    }
    return false;
}

static inline unsigned dialect_rank(struct item *item, sb_str key)
{
    unsigned rank = find_rank(key);

    if (rank)
        return item->is_log || rank < first_log_rank ? rank : 0;
    rank = find_usage_rank(key);
    if (rank)
        return rank;
    if (item->is_log)
        return is_bare_usage(key) ? RANK_USAGE : RANK_UNKNOWN;
    if (names_a_kind(key))
        return find_rank(sb_str_of(KIND_KEY));
    if (text_ends_with(key, ".tool.name"))
        return find_rank(sb_str_of("tool.name"));
    if (text_ends_with(key, ".llm.output"))
        return find_rank(sb_str_of("llm.output"));
    if (!seems_a_count(key))
        return 0;
    item->has_foreign_count = true;
    if (text_starts_with(key, "usage."))
        return RANK_USAGE + strlen("usage.");
    return text_ends_with(key, USAGE_KEY) ? find_rank(sb_str_of(USAGE_KEY)) : find_cache_rank(key);
}

/* A bit for each rule that reads the attribute. */
static uint32_t label_rules(const struct options *options, sb_str key)
{
    uint32_t rules = 0;

    for (size_t i = 0; i < options->label_count; i++)
        rules |= (uint32_t)name_equal(key, options->labels[i].attribute) << i;
    return rules;
}

unsigned item_rank(struct item *item, sb_str key)
{
    unsigned rank = dialect_rank(item, key);

    if (item->options->label_lengths >> key.len % 64 & 1 && label_rules(item->options, key))
        return rank | RANK_LABEL;
    return rank;
}

static void add_label(struct item *item, sb_str key, const struct any *value)
{
    uint32_t rules = label_rules(item->options, key);

    item->labels_given |= rules;
    for (; rules; rules &= rules - 1)
        item->labels[__builtin_ctz(rules)] = *value;
}

static void add_usage(struct item *item, size_t prefix_len, sb_str key, const struct any *value)
{
    sb_str rest = {key.ptr + prefix_len, key.len - prefix_len};

    if (item->usage_count < ITEM_MAX_USAGE)
        item->usage[item->usage_count] =
            (struct usage_attribute){usage_key_find_path(rest), rest, *value};
    item->usage_count++;
}

/* An attribute with no value, or an empty one, counts as missing. */
static bool is_blank(const struct any *value)
{
    return value->kind == ANY_NONE || (value->kind == ANY_TEXT && value->text.len == 0);
}

uint64_t any_hash(sb_str key, const struct any *value)
{
    uint64_t seed = hash_64(key.ptr, key.len, 0);

    if (value->kind == ANY_NONE)
        return seed;
    return value->kind == ANY_TEXT ? hash_64(value->text.ptr, value->text.len, seed)
                                   : hash_64(&value->integer, sizeof(int64_t), seed);
}

/* In any case. The first comparison is the quick one, and nearly always enough. */
static bool is_same_word(sb_str a, sb_str b)
{
    return a.len == b.len && (name_equal(a, b) || g_ascii_strncasecmp(a.ptr, b.ptr, a.len) == 0);
}

static const struct mark *find_mark(const struct item *item, const struct mark *mark,
                                    const struct any *value)
{
    for (; value->kind == ANY_TEXT && mark->value.ptr; mark++) {
        if (is_same_word(mark->value, value->text) &&
            (!mark->scope || text_starts_with(item->scope, mark->scope)))
            return mark;
    }
    return NULL;
}

static bool is_call(const struct mark *mark)
{
    return mark->role == ROLE_MODEL || mark->role == ROLE_TOOL;
}

/* A client may write its call onto the framework's span that it runs in. */
static bool outranks(const struct item *item, const struct mark *mark, unsigned rank)
{
    if (is_call(mark) && item->mark->role == ROLE_FRAMEWORK)
        return true;
    if (is_call(item->mark) && mark->role == ROLE_FRAMEWORK)
        return false;
    return rank <= item->ranks[FACT_MARK];
}

/* False if the attribute does not become the item's mark. */
static bool take_mark(struct item *item, unsigned rank, const struct any *value)
{
    item->has_mark_key |= !by_rank[rank]->is_on_any_span;
    /* A log record may carry its span's attributes, so only its name marks it. */
    if (item->is_log != (rank >= first_log_rank))
        return false;
    if (item->is_log && value->kind == ANY_TEXT)
        item->name = value->text;

    const struct mark *mark = find_mark(item, by_rank[rank]->marks, value);
    if (!mark || (item->mark && !outranks(item, mark, rank)))
        return false;
    item->mark = mark;
    return true;
}

/* Some producers write every value as JSON. */
static bool is_quoted(const struct any *value)
{
    sb_str text = value->text;

    return value->kind == ANY_TEXT && text.ptr[0] == '"' && text.len > 2 &&
           text.ptr[text.len - 1] == '"';
}

void item_add(struct item *item, unsigned rank, sb_str key, const struct any *value)
{
    if (is_blank(value))
        return;
    if (rank & RANK_LABEL) {
        add_label(item, key, value);
        rank -= RANK_LABEL;
        if (rank == 0)
            return;
    }
    /* A sum, because a relay may put attributes in another order. */
    if (item->is_log)
        item->digest += any_hash(key, value);
    if (rank >= RANK_USAGE) {
        if (item->usage_is_of_events)
            item->usage_count = 0;
        item->usage_is_of_events = false;
        add_usage(item, rank - RANK_USAGE, key, value);
    }
    if (rank >= RANK_UNKNOWN)
        return;

    const struct spelling *row = by_rank[rank];
    struct any unquoted;
    if (is_quoted(value) && row->fact != FACT_TOOL_INPUT) {
        unquoted = (struct any){ANY_TEXT, .text = {value->text.ptr + 1, value->text.len - 2}};
        value = &unquoted;
    }
    if (row->fact == FACT_MARK) {
        if (!take_mark(item, rank, value))
            return;
    } else if (item_has(item, row->fact) && item->ranks[row->fact] < rank) {
        return;
    }
    item->given |= UINT64_C(1) << row->fact;
    item->ranks[row->fact] = (uint8_t)rank;
    item->facts[row->fact] = *value;
}

static bool counts_input(const struct usage_key *row)
{
    return row && (row->meaning == MEANS_INPUT || row->meaning == MEANS_PROMPT);
}

/* A stream's events may repeat a count as it grows, so the last one stands. */
static void add_usage_from_event(struct item *item, size_t prefix_len, sb_str key,
                                 const struct any *value)
{
    sb_str rest = {key.ptr + prefix_len, key.len - prefix_len};

    if (item->usage_count > 0 && !item->usage_is_of_events)
        return;
    item->usage_is_of_events = true;
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++) {
        struct usage_attribute *known = &item->usage[i];

        if (!sb_str_equal(known->key, rest))
            continue;
        if (counts_input(known->row) && any_hash(rest, &known->value) != any_hash(rest, value))
            item->events_differ_in_input = true;
        known->value = *value;
        return;
    }
    add_usage(item, prefix_len, key, value);
}

/* 0 unless the key lies in the usage of a reply whose members are attributes each. */
static size_t reply_usage_prefix(sb_str key)
{
    for (const sb_str *name = flat_usage_names; name->ptr; name++) {
        const char *found = memmem(key.ptr, MIN(key.len, TEXT_MAX_NAME), name->ptr, name->len);

        if (found)
            return (size_t)(found - key.ptr) + name->len;
    }
    return 0;
}

static bool names_model_or_reply(unsigned rank)
{
    return rank > 0 && rank < first_log_rank &&
           (by_rank[rank]->fact == FACT_MODEL || by_rank[rank]->fact == FACT_RESPONSE_ID);
}

void item_add_from_event(struct item *item, sb_str key, const struct any *value)
{
    bool is_text = value->kind == ANY_TEXT;

    if (is_blank(value) || (is_text && sb_str_equal(value->text, sb_str_of("null"))))
        return;
    unsigned rank = find_rank(key);
    unsigned usage_rank = find_usage_rank(key);
    size_t reply_prefix = reply_usage_prefix(key);

    if (names_model_or_reply(rank)) {
        item_add(item, rank, key, value);
    } else if (usage_rank) {
        add_usage_from_event(item, usage_rank - RANK_USAGE, key, value);
    } else if (reply_prefix) {
        item->events_have_reply = true;
        add_usage_from_event(item, reply_prefix, key, value);
    } else if (is_bare_usage(key) && usage_key_find_path(key)) {
        add_usage_from_event(item, 0, key, value);
    } else if (is_text && sb_str_equal(key, sb_str_of("exception.type"))) {
        item->exception_type = value->text;
    }
}

void item_set_event_name(struct item *item, sb_str name)
{
    sb_str key = sb_str_of("event.name");

    item_add(item, item_rank(item, key), key, &(struct any){ANY_TEXT, .text = name});
}

sb_str item_key(const struct item *item, enum fact fact)
{
    return by_rank[item->ranks[fact]]->key;
}

bool item_has_tokens(const struct item *item)
{
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++) {
        const struct usage_key *row = item->usage[i].row;

        if (counts_input(row) || (row && row->meaning == MEANS_OUTPUT))
            return true;
    }
    return false;
}

static bool scale_real(double real, int scale, int64_t *number)
{
    double factor = 1;

    for (int i = 0; i < scale; i++)
        factor *= 10;
    real *= factor;
    if (!(real >= 0 && real < 0x1p63))
        return false;
    *number = llround(real);
    return true;
}

bool item_number(const struct item *item, enum fact fact, int scale, int64_t *number)
{
    const struct any *value = &item->facts[fact];
    struct decimal decimal;

    if (!item_has(item, fact))
        return false;
    if (value->kind == ANY_DOUBLE)
        return scale_real(value->real, scale, number);
    if (value->kind == ANY_INT)
        decimal = (struct decimal){(uint64_t)value->integer, 0, value->integer < 0};
    else if (!decimal_parse(value->text, &decimal))
        return false;
    return !decimal.negative && decimal_scale(decimal, scale, number);
}
