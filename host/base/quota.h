/* A limited amount, such as bytes of memory, that any thread may take shares of. */
#ifndef HOST_BASE_QUOTA_H
#define HOST_BASE_QUOTA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct quota {
    _Atomic uint64_t used;
    _Atomic uint64_t limit;
};

/* One holder's share. For one thread at a time. Without a quota it has no limit. */
struct claim {
    struct quota *quota;
    uint64_t held;
    bool may_overdraw; /* For what cannot be refused. Its holder heeds quota_is_spent() instead. */
};

static inline bool quota_is_spent(const struct quota *quota)
{
    return quota->used >= quota->limit;
}

/* Makes the share `amount`. False, with the share unchanged, if there is no room for that. */
static inline bool claim_resize(struct claim *claim, uint64_t amount)
{
    struct quota *quota = claim->quota;
    uint64_t change = amount - claim->held; /* It wraps around for a share that shrinks. */

    if (quota && change != 0) {
        uint64_t used = atomic_fetch_add(&quota->used, change) + change;

        if (amount > claim->held && used > quota->limit && !claim->may_overdraw) {
            quota->used -= change;
            return false;
        }
    }
    claim->held = amount;
    return true;
}

/* Grows the share to `amount`, unless it is that large already. */
static inline bool claim_cover(struct claim *claim, uint64_t amount)
{
    return amount <= claim->held || claim_resize(claim, amount);
}

static inline void claim_release(struct claim *claim)
{
    claim_resize(claim, 0);
}

#endif
