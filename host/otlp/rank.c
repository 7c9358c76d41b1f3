#include "otlp/rank.h"

#include "base/name.h"
#include "otlp/text.h"

enum {
    SLOT_BITS = 11,
    SHORTEST_KEY = sizeof(uint32_t),
    PREFIX_HEAD = 8, /* No prefix is shorter. */
};

const struct spelling *spelling_by_rank[RANK_UNKNOWN];
static uint8_t rank_slots[1 << SLOT_BITS];
unsigned first_log_rank;

/* Keys share their beginnings, so this looks at the length, the middle and the end. */
static inline size_t slot_of(sb_str key)
{
    uint32_t last;

    memcpy(&last, key.ptr + key.len - sizeof last, sizeof last);
    last += (uint32_t)key.len * 131 + (uint8_t)key.ptr[key.len / 2];
    return last * 2654435761U >> (32 - SLOT_BITS);
}

/* A bit for each hash of the last bytes of a row that may end any key. */
static uint64_t known_ends[4];

static inline uint8_t hash_of_end(sb_str key)
{
    uint32_t last;

    memcpy(&last, key.ptr + key.len - sizeof last, sizeof last);
    return (uint8_t)(last * 2654435761U >> 24);
}

static unsigned index_table(const struct spelling *row, unsigned rank)
{
    for (; row->key.ptr; row++, rank++) {
        g_assert(rank < RANK_UNKNOWN && row->key.len >= SHORTEST_KEY);
        size_t slot = slot_of(row->key);

        while (rank_slots[slot])
            slot = (slot + 1) % G_N_ELEMENTS(rank_slots);
        rank_slots[slot] = (uint8_t)rank;
        spelling_by_rank[rank] = row;
        if (row->is_end)
            known_ends[hash_of_end(row->key) / 64] |= UINT64_C(1) << hash_of_end(row->key) % 64;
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

    while (rank_slots[slot] && !name_equal(spelling_by_rank[rank_slots[slot]]->key, key))
        slot = (slot + 1) % G_N_ELEMENTS(rank_slots);
    return rank_slots[slot];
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

static unsigned find_known_rank(sb_str key)
{
    unsigned rank = find_rank(key);

    return rank ? rank : find_usage_rank(key);
}

bool rank_is_bare_usage(sb_str key)
{
    if (sb_str_equal(key, sb_str_of("speed")))
        return true;
    bool is_count = text_ends_with(key, "_tokens") || text_ends_with(key, "_token_count") ||
                    text_ends_with(key, "Tokens") || text_ends_with(key, "TokenCount") ||
                    text_ends_with(key, "tokensIn") || text_ends_with(key, "tokensOut");

    return is_count && !memchr(key.ptr, '.', key.len) && !text_starts_with(key, "max");
}

unsigned rank_in_log(sb_str key)
{
    unsigned rank = find_known_rank(key);

    if (rank)
        return rank;
    return rank_is_bare_usage(key) ? RANK_USAGE : RANK_UNKNOWN;
}

/* The row that the key ends with, after a dot. The longest wins. */
static inline unsigned find_end_rank(sb_str key)
{
    if (key.len < SHORTEST_KEY || key.len > TEXT_MAX_NAME ||
        !(known_ends[hash_of_end(key) / 64] >> hash_of_end(key) % 64 & 1))
        return 0;
    for (const char *dot; (dot = memchr(key.ptr, '.', key.len));) {
        key = (sb_str){dot + 1, (size_t)(key.ptr + key.len - dot - 1)};
        unsigned rank = find_rank(key);

        if (rank && spelling_by_rank[rank]->is_end)
            return rank;
    }
    return 0;
}

static inline bool ends_as_count(sb_str key)
{
    bool is_count = text_ends_with(key, "okens") || text_ends_with(key, "okens_used") ||
                    text_ends_with(key, "oken_count") || text_ends_with(key, "okenCount");

    return is_count && !memmem(key.ptr, key.len, "max", strlen("max"));
}

/* LiteLLM repeats each reply under llm.PROVIDER, beside the span that we read. */
static inline bool ends_as_usage(sb_str key)
{
    return (text_ends_with(key, ".usage") || text_ends_with(key, "_usage") ||
            text_ends_with(key, "Usage")) &&
           !text_starts_with(key, "llm.");
}

/* The conventions were late to name cache counts, so producers put them under their own prefix. */
static unsigned find_count_rank(sb_str key)
{
    if (key.len > TEXT_MAX_NAME)
        return 0;
    if (text_starts_with(key, "usage."))
        return RANK_USAGE + strlen("usage.");

    const char *usage = memmem(key.ptr, key.len, ".usage.", strlen(".usage."));
    const char *dot = usage ? usage + strlen(".usage") : memrchr(key.ptr, '.', key.len);
    unsigned prefix_len = dot ? (unsigned)(dot + 1 - key.ptr) : 0;
    sb_str name = {key.ptr + prefix_len, key.len - prefix_len};

    return RANK_USAGE + prefix_len + (usage && text_starts_with(name, "cache") ? 0 : RANK_LOOSE);
}

unsigned rank_in_span(sb_str key, bool *seems_a_count)
{
    unsigned rank = find_rank(key);

    if (rank)
        return rank < first_log_rank ? rank : 0;
    rank = find_usage_rank(key);
    if (rank)
        return rank;
    if (ends_as_count(key)) {
        *seems_a_count = true;
        return find_count_rank(key);
    }
    *seems_a_count |= ends_as_usage(key);
    return find_end_rank(key);
}

unsigned rank_in_event(sb_str key)
{
    unsigned rank = find_known_rank(key);

    return rank ? rank : find_end_rank(key);
}
