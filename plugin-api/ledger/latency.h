/* Percentiles of durations, which are kept to three significant digits. */
#ifndef LEDGER_LATENCY_H
#define LEDGER_LATENCY_H

#include "ledger/cell.h"

/* A little-endian number that sorts as the duration does. */
typedef uint16_t duration_code;

duration_code duration_encode(int64_t microseconds);

/* Start it as zeros. It takes two bytes for each duration, and never more than 160 KB. */
struct latency {
    duration_code *codes;
    uint32_t count;
    uint32_t room;
    struct histogram *counted; /* Those that are no longer in `codes`. */
};

enum {
    FEW_CODES = 8
};

void latency_add_many(struct latency *latency, const char *codes, size_t count);

/* It may read FEW_CODES codes, even if `count` is less. */
static inline void latency_add(struct latency *latency, const char *codes, size_t count)
{
    if (count > FEW_CODES || latency->count + FEW_CODES > latency->room) {
        latency_add_many(latency, codes, count);
        return;
    }
    memcpy(latency->codes + latency->count, codes, FEW_CODES * sizeof(duration_code));
    latency->count += (uint32_t)count;
}

/* An empty histogram. Free it. */
struct histogram *histogram_new(void);

/* Sets the nearest-rank percentiles in microseconds, or 0 if there is no duration.
 * `spare` is empty before and after. */
void latency_percentiles(struct latency *latency, struct histogram *spare,
                         int64_t microseconds[PERCENTILES]);

void latency_clear(struct latency *latency);

#endif
