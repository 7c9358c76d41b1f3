/* Since 1.1. Filters over figures that a plugin works out itself, such as
 *
 *     share(success == false) > 20% and count >= 10
 *
 * The plugin names its functions, and the host reads the text. See sb_host.filter_new. */
#ifndef SIGNALBUS_FILTER_H
#define SIGNALBUS_FILTER_H

#include "value.h"

typedef struct sb_field sb_field;
typedef struct sb_filter sb_filter;

/* Bits of sb_function.flags. */
enum {
    SB_FUNCTION_ALONE = 1,     /* It may stand without an argument, */
    SB_FUNCTION_OF_FILTER = 2, /* or take a filter of events, */
    SB_FUNCTION_OF_FIELD = 4,  /* or else a field that holds a number. */
    SB_FUNCTION_IS_SHARE = 8,  /* It lies between 0 and 1, so 20% may stand for 0.2. */
};

/* A list of functions ends with {0}. It never grows. */
typedef struct sb_function {
    const char *name;
    uint64_t flags; /* SB_FUNCTION_... */
} sb_function;

/* One use of a function. Each is compared with one number. */
typedef struct sb_term {
    uint64_t size;
    uint64_t function;     /* Its place in the list, from 0. */
    sb_str text;           /* As typed, with its argument. */
    sb_filter *filter;     /* The argument, or NULL. */
    const sb_field *field; /* Likewise. */
    sb_str field_name;     /* Null without a field. */
    double bound;          /* The number on the other side. */
    sb_value value;        /* The plugin sets it before each sb_host.filter_matches. */
} sb_term;

#endif
