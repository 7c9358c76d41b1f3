/* The C types that a signature can name, and their values. */
#ifndef FFI_TYPES_H
#define FFI_TYPES_H

#include <signalbus/base.h>
#include <stdbool.h>

enum family {
    FAMILY_VOID,
    FAMILY_SIGNED,
    FAMILY_UNSIGNED,
    FAMILY_REAL,
    FAMILY_TEXT,
    FAMILY_POINTER,
};

struct type {
    const char *name;
    enum family family;
    unsigned size;
    bool nullable; /* Text for which a null field is NULL, not "". */
};

/* Holds every integer and every double exactly. */
typedef long double number;

/* NULL if there is no such type. */
const struct type *type_named(sb_str name);

static inline bool type_is_integer(const struct type *type)
{
    return type->family == FAMILY_SIGNED || type->family == FAMILY_UNSIGNED;
}

static inline bool type_is_number(const struct type *type)
{
    return type_is_integer(type) || type->family == FAMILY_REAL;
}

/* Whether a numeric type's range includes `value`. */
bool type_holds(const struct type *type, number value);

/* What C passes in place of `type` after "...". */
const struct type *type_promoted(const struct type *type);

/* Reads a decimal or 0x number that `type` can hold. Returns its end, or NULL. */
const char *type_read_number(const struct type *type, const char *text, number *value);

#endif
