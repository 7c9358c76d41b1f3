#include "rule.h"

#include <glib.h>

enum {
    LESS = 1,
    EQUAL = 2,
    MORE = 4,
    UNORDERED = 8, /* NaN. */
};

static const struct {
    const char *symbol;
    unsigned orders;
} comparisons[] = {
    {"==", EQUAL},        {"!=", LESS | MORE | UNORDERED},
    {"<=", LESS | EQUAL}, {">=", MORE | EQUAL},
    {"<", LESS},          {">", MORE},
};

/* Returns what follows the comparison, or NULL. */
static const char *read_comparison(const char *text, struct rule *rule)
{
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (g_str_has_prefix(text, comparisons[i].symbol)) {
            rule->orders = comparisons[i].orders;
            text += strlen(comparisons[i].symbol);
            return text + strspn(text, " \t");
        }
    }
    return NULL;
}

sb_status rule_read(const sb_host *host, const char *option, const struct type *result,
                    struct rule *rule)
{
    const char *text = host->option(host, option).text.ptr;

    *rule = (struct rule){0};
    if (!text)
        return SB_OK;
    if (result->family == FAMILY_VOID)
        return host->fail(host, SB_FAIL, "%s: the function returns void", option);
    const char *bound = read_comparison(text, rule);
    if (!type_is_number(result)) {
        if (bound && strchr("=!", *text) && g_str_equal(bound, "null"))
            return SB_OK;
        return host->fail(host, SB_FAIL, "%s: expected == null or != null", option);
    }
    const char *end = bound ? type_read_number(result, bound, &rule->bound) : NULL;
    if (!end || *end)
        return host->fail(
            host, SB_FAIL,
            "%s: expected ==, !=, <, <=, > or >= and a number that fits %s, as in != 0", option,
            result->name);
    if (rule->orders == LESS && type_is_integer(result) && !type_holds(result, rule->bound - 1))
        return host->fail(host, SB_FAIL, "%s: no %s is less than that", option, result->name);
    if (result->family == FAMILY_REAL && result->size == sizeof(float))
        rule->bound = (float)rule->bound;
    return SB_OK;
}

bool rule_matches(const struct rule *rule, number result)
{
    return rule->orders & (result < rule->bound    ? LESS
                           : result > rule->bound  ? MORE
                           : result == rule->bound ? EQUAL
                                                   : UNORDERED);
}
