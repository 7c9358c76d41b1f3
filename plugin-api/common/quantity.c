#include "common/quantity.h"

#include "common/decimal.h"

struct suffix {
    const char *name;
    int64_t worth;
};

// clang-format off
static const struct suffix durations[] = {
    {"ms", 1}, {"s", 1000}, {"sec", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000},
    {"d", 86400000}, {"w", 604800000}, {0},
};
static const struct suffix sizes[] = {
    {"", 1}, {"b", 1}, {"kb", 1000}, {"mb", 1000000}, {"gb", 1000000000}, {"tb", 1000000000000},
    {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30}, {"tib", (int64_t)1 << 40},
    {"k", 1 << 10}, {"m", 1 << 20}, {"g", 1 << 30}, {0},
};
// clang-format on

static bool parse(const char *text, const struct suffix *suffix, double largest, int64_t *value)
{
    size_t digits = strspn(text, "0123456789.");
    const char *name = text + digits + strspn(text + digits, " ");
    double amount;

    if (!decimal_to_double((sb_str){text, digits}, &amount))
        return false;
    while (suffix->name && g_ascii_strcasecmp(suffix->name, name) != 0)
        suffix++;
    bool is_bare_zero = amount == 0 && !*name;
    if ((!suffix->name && !is_bare_zero) || amount * (double)suffix->worth > largest)
        return false;
    *value = (int64_t)(amount * (double)suffix->worth + 0.5); // NOLINT: never negative
    return true;
}

bool quantity_parse_ms(const char *text, int64_t *ms)
{
    return parse(text, durations, 4e12, ms);
}

bool quantity_parse_bytes(const char *text, int64_t *bytes)
{
    return parse(text, sizes, 1e18, bytes);
}
