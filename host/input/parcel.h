/* Decoded events that go into the journal together, all or none. */
#ifndef HOST_INPUT_PARCEL_H
#define HOST_INPUT_PARCEL_H

#include "base/quota.h"
#include "otlp/otlp.h"
#include "transform/transforms.h"

/* What stages_prepare() made of some events. */
struct chunk {
    struct chunk *next;
    sb_str records;
    sb_str notes;
};

/* Zero it to start, and give its claim a quota to bound its memory. */
struct parcel {
    struct chunk *first;
    struct chunk *last;
    uint64_t size;
    struct claim claim; /* At least `size`. */
    bool is_cut_short;  /* Memory ran out, at `size`. It must not be appended. */

    /* These count in `status` once it is appended. */
    uint64_t refused;
    struct otlp_counts otlp;
    struct transform_counts *transformed; /* It goes with the chunks. */
};

/* Copies both as its next chunk, or else cuts it short. */
void parcel_add(struct parcel *parcel, sb_str records, sb_str notes);

/* Frees its chunks, and gives its claim back. */
void parcel_clear(struct parcel *parcel);

#endif
