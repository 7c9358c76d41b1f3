#include "ledger/rounding.h"

#include <glib.h>

enum {
    PICO_DECIMALS = 12
};

struct remainder {
    uint64_t picousd;
    size_t index;
};

static int largest_first(const void *first, const void *second)
{
    const struct remainder *a = first;
    const struct remainder *b = second;

    if (a->picousd != b->picousd)
        return a->picousd > b->picousd ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void round_to_add_up(sb_total *picousd, size_t count, int decimals)
{
    g_autofree struct remainder *remainders = g_new(struct remainder, count + 1);
    uint64_t step = 1;
    sb_total cut_off = 0;

    for (int place = decimals; place < PICO_DECIMALS; place++)
        step *= 10;
    for (size_t i = 0; i < count; i++) {
        remainders[i] = (struct remainder){(uint64_t)(picousd[i] % step), i};
        picousd[i] -= remainders[i].picousd;
        cut_off += remainders[i].picousd;
    }
    qsort(remainders, count, sizeof *remainders, largest_first);
    for (size_t i = 0; i < (cut_off + step / 2) / step; i++)
        picousd[remainders[i].index] += step;
}
