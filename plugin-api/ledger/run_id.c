#include "ledger/run_id.h"

#include "ledger/hash.h"

#include <glib.h>
#include <stdbool.h>

enum {
    RANDOM_DIGITS = 16,
};

#define HEAD_SEED UINT64_MAX
#define PARENT_SEED (UINT64_MAX - 1)

/* Whether it ends in 16 hexadecimal digits, dashes aside, as a UUID or a span's id does. */
static bool is_random(sb_str id)
{
    size_t digits = 0;

    for (size_t i = id.len; i-- > 0 && digits < RANDOM_DIGITS;) {
        if (g_ascii_isxdigit(id.ptr[i]))
            digits++;
        else if (id.ptr[i] != '-')
            break;
    }
    return digits == RANDOM_DIGITS;
}

int64_t run_scope(sb_str id, int64_t service)
{
    return service && is_random(id) ? 0 : service;
}

uint64_t run_hash(sb_str id, int64_t scope)
{
    uint64_t both[] = {GUINT64_TO_LE(run_mark_of_id(id)), GUINT64_TO_LE((uint64_t)scope)};

    return XXH3_64bits(both, sizeof both);
}

uint64_t run_mark_of_id(sb_str id)
{
    return XXH3_64bits(id.ptr, id.len);
}

uint64_t run_mark_of_head(sb_str id)
{
    return XXH3_64bits_withSeed(id.ptr, MIN(id.len, RUN_HEAD_BYTES), HEAD_SEED);
}

uint64_t run_mark_of_parent(int64_t parent)
{
    uint64_t bytes = GUINT64_TO_LE((uint64_t)parent);

    return XXH3_64bits_withSeed(&bytes, sizeof bytes, PARENT_SEED);
}
