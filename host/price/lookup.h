/* Finds a model's entry in the table. Names are valid UTF-8, trimmed and in lower case. */
#ifndef HOST_PRICE_LOOKUP_H
#define HOST_PRICE_LOOKUP_H

#include "price/table.h"

struct match {
    const struct provider *provider; /* The one that bills. NULL if there is no model. */
    const struct model *model;
    bool is_borrowed; /* It is a fallback provider's, whose service tiers do not carry over. */
    bool is_guess;
    bool lacks_provider; /* It is a guess only because no provider was named. */
};

/* The provider that a producer means by `name`, or NULL. */
const struct provider *lookup_provider(const struct table *table, const char *name);

/* Searches one provider, which may be NULL, and its fallbacks. */
struct match lookup_in(const struct table *table, const struct provider *provider,
                       const char *name);

/* For an event that names no provider. */
struct match lookup_anywhere(const struct table *table, const char *name);

/* For a name such as "azure/gpt-4.1": returns the provider before the first of
 * `separators` and moves `*name` past it. Otherwise returns NULL. */
const struct provider *lookup_take_provider(const struct table *table, const char **name,
                                            const char *separators);

#endif
