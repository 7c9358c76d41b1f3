/* The parameters of a view's address. They say all that it shows, so that it can be shared. */
#ifndef CONSOLE_ADDRESS_H
#define CONSOLE_ADDRESS_H

#include "ledger/grouping.h"

/* After the name of a parameter that narrows: its value is only the start of the name. */
#define STARTS_WITH "~"

struct parameter {
    char *name;
    char *value;
};

/* Of struct parameter. A name's last value wins. NULL if `query`, which may be, is malformed. */
GArray *parameters_parse(const char *query, GError **error);
GArray *parameters_copy(const GArray *parameters);

static inline const struct parameter *parameter_at(const GArray *parameters, size_t index)
{
    return &g_array_index(parameters, struct parameter, index);
}

/* NULL if it is missing. */
const char *parameters_find(const GArray *parameters, const char *name);
/* NULL if it is missing or empty. */
const char *parameters_get(const GArray *parameters, const char *name);

/* A value of NULL removes it. */
void parameters_set(GArray *parameters, const char *name, const char *value);

/* Whether it is such as model=NAME or labels.team=NAME, which leaves only those entries. */
bool parameter_narrows(const struct parameter *parameter, struct by *by);

/* Those and `where`, as one filter in the language of `when`; "" for none. Free it. */
char *parameters_filter(const GArray *parameters);

/* The address of a view, relative to the console. `changes` is NULL, or has names and values
 * for parameters_set() up to a name of NULL. `parameters` may be NULL. Free it. */
char *address_of(const char *view, const GArray *parameters, const char *const *changes);

#define CHANGES(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
