/* One [price NAME] section. */
#ifndef HOST_PRICE_OVERRIDE_H
#define HOST_PRICE_OVERRIDE_H

#include "config/section.h"
#include "price/rates.h"

enum {
    OVERRIDE_NO_DISCOUNT = -1
};

struct tier_discount {
    char *tier;
    int64_t share; /* See cost_scale(). */
};

struct override {
    char *name; /* As typed. */
    GPatternSpec *pattern;
    char *alias;        /* In lower case, or NULL. */
    struct rates rates; /* They point into the units. */
    int64_t share;      /* What its discount leaves to pay, or OVERRIDE_NO_DISCOUNT. */
    GArray *tier_discounts;
};

struct override *override_read(const struct section *section, const struct units *units,
                               GError **error);
void override_free(struct override *override);

bool override_is_glob(const struct override *override);

/* Whether it is for any of `names`, which are in lower case. NULLs among them are passed over. */
bool override_applies(const struct override *override, const char *const *names, size_t count);

#endif
