/* Percentiles of durations, which are kept to three significant digits. */
#ifndef LEDGER_LATENCY_H
#define LEDGER_LATENCY_H

#include "ledger/cell.h"

/* A little-endian number that sorts as the duration does. */
typedef uint16_t duration_code;

duration_code duration_encode(int64_t microseconds);

/* Start it as zeros. It lists the first few thousand durations, and then counts them by code. */
struct latency {
    duration_code *codes;
    uint32_t count;
    uint32_t room;
    struct histogram *counted; /* Those that are no longer in `codes`. */
    uint16_t percentiles[PERCENTILES];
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

/* Takes all that `other` has. If either is finished, the other must be empty. */
void latency_merge(struct latency *latency, struct latency *other);

/* An empty histogram. Free it. */
struct histogram *histogram_new(void);

/* Finds the percentiles and frees the rest, unless that is done. Add nothing afterwards.
 * `spare` is empty before and after. */
void latency_finish(struct latency *latency, struct histogram *spare);

/* By the nearest rank, in microseconds; 0 if there was no duration. */
int64_t latency_percentile(const struct latency *latency, enum percentile which);

void latency_clear(struct latency *latency);

#endif
