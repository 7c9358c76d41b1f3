/* A compiled field. For this folder only. */
#ifndef HOST_EXPR_INTERNAL_H
#define HOST_EXPR_INTERNAL_H

#include "event/fields.h"
#include "expr/path.h"

enum path_form {
    PATH_TYPE,
    PATH_FIELD,     /* All of `field`. */
    PATH_COUNT,     /* One count of `field`, a usage. */
    PATH_UNIT,      /* One of its units, named by `rest`. */
    PATH_CONDITION, /* Likewise. */
    PATH_LABEL,
    PATH_INSIDE,  /* Within `field`, which holds JSON. */
    PATH_UNKNOWN, /* Within the event's other fields. */
};

struct sb_field {
    enum path_form form;
    const struct field *field;
    uint32_t text_kinds; /* A bit for each kind in which it is a built-in text, and only that. */
    size_t count_index;
    char *name;
    sb_str rest;  /* What follows the first dot. */
    char **steps; /* The name, split at its dots. */
};

#endif
