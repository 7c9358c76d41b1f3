#include "ledger/latency.h"

enum {
    PER_DECADE = 900, /* 100 to 999 */
    CODES = 11 << 10, /* Enough for three years. */
    CODES_PER_RANGE = 32,
    MOST_LISTED = 32768,
};

/* The sums of ranges lead to a rank in a few hundred steps. */
struct histogram {
    uint64_t total;
    uint64_t by_range[CODES / CODES_PER_RANGE];
    uint64_t by_code[CODES];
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

static void count_codes(struct histogram *histogram, const char *codes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        duration_code code;

        memcpy(&code, codes + i * sizeof code, sizeof code);
        histogram->by_code[GUINT16_FROM_LE(code)]++;
        histogram->by_range[GUINT16_FROM_LE(code) / CODES_PER_RANGE]++;
    }
    histogram->total += count;
}

static void count_listed(struct latency *latency, struct histogram *histogram)
{
    count_codes(histogram, (const char *)latency->codes, latency->count);
    latency->count = 0;
}

void latency_add_many(struct latency *latency, const char *codes, size_t count)
{
    if (count == 0)
        return;
    if (latency->count + count + FEW_CODES > MOST_LISTED) {
        if (!latency->counted)
            latency->counted = histogram_new();
        count_listed(latency, latency->counted);
        count_codes(latency->counted, codes, count);
        return;
    }
    if (latency->count + count + FEW_CODES > latency->room) {
        latency->room = 1U << g_bit_storage(latency->count + count + FEW_CODES - 1);
        latency->codes = g_renew(duration_code, latency->codes, latency->room);
    }
    memcpy(latency->codes + latency->count, codes, count * sizeof(duration_code));
    latency->count += (uint32_t)count;
}

static void find_percentiles(const struct histogram *histogram, int64_t *microseconds)
{
    uint64_t before_range = 0;
    size_t range = 0;

    for (int i = 0; i < PERCENTILES; i++) {
        uint64_t rank = (histogram->total * percents[i] + 99) / 100;

        for (; before_range + histogram->by_range[range] < rank; range++)
            before_range += histogram->by_range[range];
        size_t code = range * CODES_PER_RANGE;
        for (uint64_t before = before_range; before + histogram->by_code[code] < rank; code++)
            before += histogram->by_code[code];
        microseconds[i] = duration_decode((int64_t)code);
    }
}

void latency_percentiles(struct latency *latency, struct histogram *spare,
                         int64_t microseconds[PERCENTILES])
{
    if (latency->counted) {
        count_listed(latency, latency->counted);
        find_percentiles(latency->counted, microseconds);
        return;
    }
    count_codes(spare, (const char *)latency->codes, latency->count);
    find_percentiles(spare, microseconds);
    for (uint32_t i = 0; i < latency->count; i++) {
        spare->by_code[GUINT16_FROM_LE(latency->codes[i])] = 0;
        spare->by_range[GUINT16_FROM_LE(latency->codes[i]) / CODES_PER_RANGE] = 0;
    }
    spare->total = 0;
}

void latency_clear(struct latency *latency)
{
    g_free(latency->codes);
    g_free(latency->counted);
}
