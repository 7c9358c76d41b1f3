#include "ledger/latency.h"

enum {
    PER_DECADE = 900, /* 100 to 999 */
    CODES = 11 << 10, /* Enough for three years. */
    CODES_PER_RANGE = 32,
    MOST_LISTED = 4096,
};

struct histogram {
    uint32_t by_code[CODES];
};

/* The sums of ranges lead to a rank in a few hundred steps. */
struct ranges {
    uint64_t total;
    uint64_t counts[CODES / CODES_PER_RANGE];
};

static const unsigned percents[PERCENTILES] = {[P50] = 50, [P95] = 95, [P99] = 99};

duration_code duration_encode(int64_t microseconds)
{
    uint64_t digits = (uint64_t)microseconds;
    uint64_t decades = 0;
    bool round_up = false;

    for (; digits >= 1000; digits /= 10, decades++)
        round_up = digits % 10 >= 5;
    /* 999 rounded up has the same code as 100 in the next decade. */
    uint64_t code = decades * PER_DECADE + digits + round_up;
    return GUINT16_TO_LE((uint16_t)MIN(code, CODES - 1));
}

static int64_t duration_decode(int64_t code)
{
    int64_t unit = 1;

    for (; code >= 1000; code -= PER_DECADE)
        unit *= 10;
    return code * unit;
}

struct histogram *histogram_new(void)
{
    return g_new0(struct histogram, 1);
}

static size_t code_at(const char *codes, size_t index)
{
    duration_code code;

    memcpy(&code, codes + index * sizeof code, sizeof code);
    return GUINT16_FROM_LE(code);
}

static void count_codes(struct histogram *histogram, const char *codes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        histogram->by_code[code_at(codes, i)]++;
}

static void count_listed(struct latency *latency)
{
    count_codes(latency->counted, (const char *)latency->codes, latency->count);
    latency->count = 0;
}

void latency_add_many(struct latency *latency, const char *codes, size_t count)
{
    size_t needed = latency->count + count + FEW_CODES;

    if (count == 0)
        return;
    if (needed > MOST_LISTED) {
        if (!latency->counted)
            latency->counted = histogram_new();
        count_listed(latency);
        count_codes(latency->counted, codes, count);
        return;
    }
    if (needed > latency->room) {
        latency->room = (uint32_t)MIN(MAX(needed, 4 * (size_t)latency->count), MOST_LISTED);
        latency->codes = g_renew(duration_code, latency->codes, latency->room);
    }
    memcpy(latency->codes + latency->count, codes, count * sizeof(duration_code));
    latency->count += (uint32_t)count;
}

void latency_merge(struct latency *latency, struct latency *other)
{
    if (!latency->counted && (other->counted || latency->count == 0)) {
        struct latency lesser = *latency;

        *latency = *other;
        *other = lesser;
    }
    for (size_t code = 0; latency->counted && other->counted && code < CODES; code++)
        latency->counted->by_code[code] += other->counted->by_code[code];
    latency_add_many(latency, (const char *)other->codes, other->count);
    latency_clear(other);
}

static void find_percentiles(const struct histogram *histogram, const struct ranges *ranges,
                             uint16_t *found)
{
    uint64_t before_range = 0;
    size_t range = 0;

    for (int i = 0; i < PERCENTILES; i++) {
        uint64_t rank = (ranges->total * percents[i] + 99) / 100;

        for (; before_range + ranges->counts[range] < rank; range++)
            before_range += ranges->counts[range];
        size_t code = range * CODES_PER_RANGE;
        for (uint64_t before = before_range; before + histogram->by_code[code] < rank; code++)
            before += histogram->by_code[code];
        found[i] = (uint16_t)code;
    }
}

static void finish_counted(struct latency *latency)
{
    struct ranges ranges = {0};

    count_listed(latency);
    for (size_t range = 0; range < G_N_ELEMENTS(ranges.counts); range++) {
        for (size_t i = 0; i < CODES_PER_RANGE; i++)
            ranges.counts[range] += latency->counted->by_code[range * CODES_PER_RANGE + i];
        ranges.total += ranges.counts[range];
    }
    find_percentiles(latency->counted, &ranges, latency->percentiles);
}

static void finish_listed(struct latency *latency, struct histogram *spare)
{
    const char *codes = (const char *)latency->codes;
    struct ranges ranges = {latency->count};

    for (size_t i = 0; i < ranges.total; i++) {
        size_t code = code_at(codes, i);

        spare->by_code[code]++;
        ranges.counts[code / CODES_PER_RANGE]++;
    }
    find_percentiles(spare, &ranges, latency->percentiles);
    for (size_t range = 0; range < G_N_ELEMENTS(ranges.counts); range++) {
        if (ranges.counts[range])
            memset(spare->by_code + range * CODES_PER_RANGE, 0, CODES_PER_RANGE * sizeof(uint32_t));
    }
}

void latency_finish(struct latency *latency, struct histogram *spare)
{
    if (latency->counted)
        finish_counted(latency);
    else if (latency->count)
        finish_listed(latency, spare);
    latency_clear(latency);
}

int64_t latency_percentile(const struct latency *latency, enum percentile which)
{
    return duration_decode(latency->percentiles[which]);
}

void latency_clear(struct latency *latency)
{
    g_clear_pointer(&latency->codes, g_free);
    g_clear_pointer(&latency->counted, g_free);
    latency->count = 0;
    latency->room = 0;
}
