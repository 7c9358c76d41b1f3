#include "types.h"

#include <errno.h>
#include <float.h>
#include <glib.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a number must hold any 64-bit integer");

static const struct type types[] = {
    {"void", FAMILY_VOID},
    {"int", FAMILY_SIGNED, sizeof(int)},
    {"uint", FAMILY_UNSIGNED, sizeof(int)},
    {"long", FAMILY_SIGNED, sizeof(long)},
    {"ulong", FAMILY_UNSIGNED, sizeof(long)},
    {"ssize_t", FAMILY_SIGNED, sizeof(size_t)},
    {"size_t", FAMILY_UNSIGNED, sizeof(size_t)},
    {"int8", FAMILY_SIGNED, 1},
    {"uint8", FAMILY_UNSIGNED, 1},
    {"int16", FAMILY_SIGNED, 2},
    {"uint16", FAMILY_UNSIGNED, 2},
    {"int32", FAMILY_SIGNED, 4},
    {"uint32", FAMILY_UNSIGNED, 4},
    {"int64", FAMILY_SIGNED, 8},
    {"uint64", FAMILY_UNSIGNED, 8},
    {"float", FAMILY_REAL, sizeof(float)},
    {"double", FAMILY_REAL, sizeof(double)},
    {"str", FAMILY_TEXT, sizeof(char *)},
    {"str?", FAMILY_TEXT, sizeof(char *), .nullable = true},
    {"ptr", FAMILY_POINTER, sizeof(void *)},
};

const struct type *type_named(sb_str name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (sb_str_equal(name, sb_str_of(types[i].name)))
            return &types[i];
    }
    return NULL;
}

bool type_holds(const struct type *type, number value)
{
    uint64_t most = UINT64_MAX >> (64 - 8 * type->size);
    uint64_t most_signed = most >> 1;

    if (type->family == FAMILY_REAL)
        return fabsl(value) <= (type->size == sizeof(float) ? FLT_MAX : DBL_MAX);
    if (type->family == FAMILY_UNSIGNED)
        return value >= 0 && value <= most;
    return value >= -(number)most_signed - 1 && value <= most_signed;
}

const struct type *type_promoted(const struct type *type)
{
    if (type->family == FAMILY_REAL)
        return type_named(sb_str_of("double"));
    return type->size < sizeof(int) ? type_named(sb_str_of("int")) : type;
}

const char *type_read_number(const struct type *type, const char *text, number *value)
{
    bool negative = *text == '-';
    const char *digits = text + negative;
    bool hexadecimal = digits[0] == '0' && g_ascii_tolower(digits[1]) == 'x';
    char *end;

    /* C would read 010 as 8, and most people as 10. */
    if (!g_ascii_isdigit(digits[0]) || (digits[0] == '0' && g_ascii_isdigit(digits[1])))
        return NULL;
    errno = 0;
    if (type->family == FAMILY_REAL)
        *value = g_ascii_strtod(digits, &end);
    else
        *value = g_ascii_strtoull(digits, &end, hexadecimal ? 16 : 10);
    *value = negative ? -*value : *value;
    return errno || g_ascii_isalnum(*end) || *end == '.' || !type_holds(type, *value) ? NULL : end;
}
